"""Sampling a JVM without flags: whole stacks, the slowdown, and the shares of inlined methods."""

import statistics
from collections.abc import Iterator
from functools import partial

from figures import PERCENT, POINTS, Figure, at_least, at_most
from rig import ROOT, Command, Rig
from sections.outside.sampling import (SAMPLES, SHARE, SIZE, UNPRIVILEGED, Way, first_line,
                                       rows, ways, whole_share)

ROUNDS = 150_000
# A slowdown of a few percent is far noisier than a total.
RUNS_FACTOR = 3


def phases(rig: Rig, rounds: int = ROUNDS) -> Command:
    return [rig.programs / "plain/java", "-cp", rig.programs / "plain", "Phases", str(rounds)]


def own_times(stdout: str) -> dict[str, int]:
    return {name: int(ns) for name, ns in map(str.split, stdout.strip().splitlines())}


def compiler(rig: Rig, way: Way) -> Iterator[Figure]:
    sources = sorted(ROOT.glob("test/scenarios/programs/java/*.java"))
    command: Command = [rig.programs / "plain/javac", "-encoding", "UTF-8", "-d", ".",
                        ROOT / "bindings/java/trace/Trace.java", *sources]
    count = way.taken(rig.run([*way.command, "--", *command]).stderr)
    yield at_least(f"javac, {way.name}: whole stacks", whole_share(rig), SHARE, 99, 99.9,
                   f"{count:,} samples")
    yield at_most(f"javac, {way.name}: file size a sample",
                  (rig.scratch / SAMPLES).stat().st_size / count, SIZE, 40, 15)


def share_error(rig: Rig, stdout: str) -> float:
    """The greatest error of a phase's share, in points. Time that has gone to `round`, which calls
    the phases, counts as an error."""
    own_ns = own_times(stdout)
    paths = rows(rig, "--by-path", "--include", "Phases.*")
    parents = {row["id"]: row["parent"] for row in paths}
    (measure,) = (row for row in paths if row["function"] == "Phases.measure")
    found_ns = {row["function"]: row["inclusive_ns"] for row in paths
                if parents.get(row["parent"]) == measure["id"]}
    return max(100 * abs(float(found_ns.get(f"Phases.{name}", 0) / measure["inclusive_ns"])
                         - ns / sum(own_ns.values())) for name, ns in own_ns.items())


def error_of_command(rig: Rig, way: Way) -> float:
    return share_error(rig, rig.run([*way.command, "--", *phases(rig)]).stdout)


def error_of_running(rig: Rig, way: Way) -> float:
    command = [*UNPRIVILEGED, *phases(rig)]
    with rig.start(command) as process:
        first_line(process, command)
        rig.run([*way.command, str(process.pid), "--for", "60s"])
        return share_error(rig, process.communicate()[0])


def slowdown(rig: Rig) -> Iterator[Figure]:
    def busy_ns(sampler: Command) -> float:
        return sum(own_times(rig.run([*sampler, *phases(rig, ROUNDS // 6)]).stdout).values())

    runs = rig.interleave({"plain": partial(busy_ns, []),
                           **{way.name: partial(busy_ns, [*way.command, "--"])
                              for way in ways(rig)}}, RUNS_FACTOR * rig.runs)
    for way in ways(rig):
        ratio = statistics.median(a / b for a, b in zip(runs[way.name], runs["plain"]))
        yield at_most(f"slowdown of a busy Java thread, {way.name}", 100 * (ratio - 1), PERCENT,
                      way.slowdown_limit, way.slowdown_aim)


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["sampling"], "forbid")
    rig.build(["plain"], "Phases.class")
    for way in ways(rig):
        yield from compiler(rig, way)
        for name, error in (("a command", error_of_command), ("a running JVM", error_of_running)):
            errors = [error(rig, way) for _ in range(min(rig.runs, 3))]
            yield at_most(f"{name}, {way.name}: error of an inlined phase's share",
                          statistics.median(errors), POINTS, 2, 1)
    yield from slowdown(rig)
