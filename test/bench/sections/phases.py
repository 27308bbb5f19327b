"""Each phase's share of a C++ program as we report it, against the untraced program's own clock."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import tracer
from figures import POINTS, Bound, Figure, at_most
from rig import Rig

PHASES = ("phase_parse", "phase_sort", "phase_small_calls", "phase_one_loop")
LIMIT_POINTS = 5


@dataclass(frozen=True)
class Build:
    name: str
    traced: str
    plain: str = "plain"
    tiny: str = "time"


# Hooks in every inlined function change the code itself, which no correction can undo.
FULL = Build("GCC, every inlined function", "traced")
BUILDS = (
    FULL,
    Build("GCC, system headers excluded", "traced-own-code"),
    Build("GCC `-mfentry`", "traced-fentry"),
    Build("GCC `-mfentry`, `TRACE_TINY=skip`", "traced-fentry", tiny="skip"),
    Build("Clang after inlining", "traced-after-inlining", "plain-clang"),
    Build("Clang after inlining, `TRACE_TINY=skip`", "traced-after-inlining", "plain-clang",
          "skip"),
)


@dataclass(frozen=True)
class Profile:
    ns: dict[str, int]
    warned: bool = False


def clocked(rig: Rig, build: Build) -> Profile:
    lines = rig.run(rig.command(build.plain, "phases")).stdout.splitlines()
    return Profile({name: int(ns) for name, ns in map(str.split, lines)})


def reported(rig: Rig, build: Build) -> Profile:
    tracer.record(rig, rig.command(build.traced, "phases"), TRACE_TINY=build.tiny)
    report = tracer.analyze(rig)
    return Profile({phase: report.total("inclusive_net_ns", phase) for phase in PHASES},
                   any("overhead" in warning for warning in report.warnings))


def shares(profiles: list[Profile]) -> dict[str, float]:
    ns = {phase: statistics.median(profile.ns[phase] for profile in profiles) for phase in PHASES}
    return {phase: 100 * ns[phase] / sum(ns.values()) for phase in PHASES}


def worst_share(rig: Rig, build: Build) -> Figure:
    runs = rig.interleave({"true": partial(clocked, rig, build),
                           "shown": partial(reported, rig, build)})
    true, shown = shares(runs["true"]), shares(runs["shown"])
    error, phase = max((abs(shown[phase] - true[phase]), phase) for phase in PHASES)
    warned = all(profile.warned for profile in runs["shown"])
    basis = (f"`{phase}` {shown[phase]:.1f}%, untraced {true[phase]:.1f}%"
             f"{'; warned' if warned else ''}")
    if build is not FULL:
        return at_most(build.name, error, POINTS, LIMIT_POINTS, 2, basis)
    return Figure(build.name, POINTS.show(error),
                  Bound(f"≤ {LIMIT_POINTS} points, or warned", error <= LIMIT_POINTS or warned),
                  Bound("≤ 10 points, and warned", error <= 10 and warned), basis)


def measure(rig: Rig) -> Iterator[Figure]:
    for build in BUILDS:
        rig.build([build.plain, build.traced], "phases")
        yield worst_share(rig, build)
