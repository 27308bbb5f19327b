"""What a capture costs the test that makes it, with the writer's share where it has to wait."""

import statistics
from collections.abc import Iterator

import tracer
from figures import RATIO, Figure, Unit, at_most, mebibytes
from rig import Rig, Run

MICROSECONDS = Unit("{:.2f}", " µs")
NANOSECONDS = Unit("{:.1f}", " ns")
EMPTY_CAPTURES = 200_000
QUERIED_CAPTURES = 2_000
CALLS = 10_000_000


def run(rig: Rig, captures: int, calls: int, queries: int, mode: str = "events") -> Run:
    return tracer.record(rig, rig.command("traced", "captures", captures, calls, queries),
                         TRACE_MODE=mode)


def each_ns(rig: Rig, captures: int, calls: int, queries: int, mode: str = "events") -> float:
    return statistics.median(float(run(rig, captures, calls, queries, mode).stdout)
                             for _ in range(rig.runs))


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["traced"], "captures")
    for mode in ("events", "off"):
        yield at_most(f"an empty capture, `{mode}`", each_ns(rig, EMPTY_CAPTURES, 0, 0, mode) / 1e3,
                      MICROSECONDS, 5, basis=f"begin, end and destroy, {EMPTY_CAPTURES:,} times")
    queried_ns = each_ns(rig, QUERIED_CAPTURES, 1, 1)
    yield at_most("a capture of one call, and one query", queried_ns / 1e3, MICROSECONDS,
                  basis=f"{QUERIED_CAPTURES:,} times")
    yield at_most("a call inside a capture", each_ns(rig, 1, CALLS, 1) / CALLS, NANOSECONDS,
                  basis=f"{CALLS:,} calls of an empty function, and one query")
    few, many = (run(rig, count * EMPTY_CAPTURES, 1, 0).peak_bytes for count in (1, 10))
    yield at_most("memory after 10× the captures", many / few, RATIO,
                  basis=f"{mebibytes(many)} after {10 * EMPTY_CAPTURES:,}")
