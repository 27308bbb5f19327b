"""The phases of two C++ programs as we report them, against the programs' own clocks."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import tracer
from figures import POINTS, Bound, Figure, at_most, duration
from rig import Command, Rig

WORKLOADS = ("containers", "phases")
# How far the plain build's own time varies from run to run.
NOISE = 0.05
# A range that ends above this many times the reference would hold anything.
WIDEST = 1.5
# Dense code takes nearly twice as long while another thread shares its core, so a median needs more
# turns than usual.
MORE_TURNS = 3

Times = dict[str, float]


@dataclass(frozen=True)
class Build:
    name: str
    traced: str
    plain: str = "plain"
    points: tuple[float, float] = (5, 2)
    # Hooks in inlined functions change the code itself, so the reference for the shares is the same
    # binary with its hooks out.
    changes_code: bool = False
    tiny: str | None = None


BUILDS = (
    Build("GCC `-finstrument-functions`", "traced", changes_code=True),
    Build("Clang `-finstrument-functions`", "traced-full-clang", "plain-clang", changes_code=True),
    Build("`trace-gcc-fast`", "traced-fentry", points=(3, 1)),
    Build("`trace-clang-fast`", "traced-after-inlining", "plain-clang", (3, 1)),
    Build("`trace-ctl run`", "plain", points=(3, 1)),
)
WITH_SETTINGS = (
    Build("`trace-gcc-own`", "traced-own-code", tiny="time"),
    *(Build(build.name, build.traced, build.plain, tiny=tiny)
      for build in BUILDS if not build.changes_code and build.traced != build.plain
      for tiny in ("time", "skip")),
)


def own_clock(output: str) -> Times:
    return {phase: float(ns) for phase, ns in map(str.split, output.splitlines())}


def clocked(rig: Rig, key: str, command: Command, **settings: str) -> dict[str, Times]:
    return {key: own_clock(tracer.record(rig, command, **settings).stdout)}


def reported(rig: Rig, command: Command, **settings: str) -> dict[str, Times]:
    phases = own_clock(tracer.record(rig, command, **settings).stdout)
    report = tracer.analyze(rig)
    return {key: {phase: report.total(f"inclusive_{key}_ns", phase) for phase in phases}
            for key in ("net", "low", "high")}


def median_times(rig: Rig, build: Build, workload: str) -> dict[str, Times]:
    """Each phase's time: plain, reference, and our net, low and high."""
    rig.build([build.plain, build.traced], workload)
    traced = rig.command(build.traced, workload)
    if build.traced == build.plain:
        rig.build(["traced"], "nothing")
        traced = tracer.hooked(rig, traced)
    settings = {"TRACE_TINY": build.tiny} if build.tiny else {}
    contenders = {"plain": partial(clocked, rig, "plain", rig.command(build.plain, workload)),
                  "shown": partial(reported, rig, traced, **settings)}
    if build.changes_code:
        contenders["dormant"] = partial(clocked, rig, "reference", traced, TRACE_PAUSED="dormant")
    times = {key: {phase: statistics.median(run[key][phase] for run in runs) for phase in phases}
             for runs in rig.interleave(contenders, MORE_TURNS * rig.runs).values()
             for key, phases in runs[0].items()}
    return {"reference": times["plain"]} | times


def shares(times: Times) -> Times:
    return {phase: 100 * ns / sum(times.values()) for phase, ns in times.items()}


def worst_share(name: str, build: Build, times: dict[str, Times]) -> Figure:
    true, shown = shares(times["reference"]), shares(times["net"])
    error, phase = max((abs(shown[phase] - true[phase]), phase) for phase in true)
    reference = "with its hooks out" if build.changes_code else "plain"
    return at_most(f"{name}: worst phase's share", error, POINTS, *build.points,
                   f"`{phase}` {shown[phase]:.1f}%, {reference} {true[phase]:.1f}%")


def in_range(name: str, times: dict[str, Times]) -> Figure:
    plain, reference, low, high = (times[key] for key in ("plain", "reference", "low", "high"))
    wrong = [f"`{phase}` {duration(low[phase])} to {duration(high[phase])}, plain {duration(ns)}"
             for phase, ns in plain.items()
             if not (low[phase] <= ns * (1 + NOISE)
                     and ns * (1 - NOISE) <= high[phase] <= WIDEST * reference[phase])]
    return Figure(f"{name}: the plain build's time lies in the range",
                  f"{len(plain) - len(wrong)} of {len(plain)}", Bound("every phase", not wrong),
                  None, "; ".join(wrong))


def measure(rig: Rig) -> Iterator[Figure]:
    for workload in WORKLOADS:
        for build in BUILDS:
            times = median_times(rig, build, workload)
            yield worst_share(f"{workload}, {build.name}", build, times)
            yield in_range(f"{workload}, {build.name}", times)
    for build in WITH_SETTINGS:
        yield worst_share(f"phases, {build.name}, `TRACE_TINY={build.tiny}`", build,
                          median_times(rig, build, "phases"))
