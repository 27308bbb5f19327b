"""The waiting time that we report for sleeps and locks, against the untraced program's clocks."""

import statistics
from collections.abc import Iterator
from functools import partial

import tracer
from figures import Figure, time_error
from rig import Rig

RUN_MS = 200


def clocked_ns(rig: Rig, kind: str, length_ms: int, count: int) -> float:
    return int(rig.run(rig.command("plain", "waits", kind, length_ms, count)).stdout) / count


def reported_ns(rig: Rig, kind: str, length_ms: int, count: int) -> float:
    tracer.record(rig, rig.command("traced", "waits", kind, length_ms, count))
    report = tracer.analyze(rig)
    report.expect_calls(count, f"wait_in_{kind}")
    return report.total("waiting_ns", f"wait_in_{kind}") / count


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "traced"], "waits")
    for kind in ("sleep", "lock"):
        for length_ms in (1, 10):
            load = (kind, length_ms, RUN_MS // length_ms)
            runs = rig.interleave({"shown": partial(reported_ns, rig, *load),
                                   "true": partial(clocked_ns, rig, *load)})
            yield time_error(f"{kind} of {length_ms} ms", statistics.median(runs["shown"]),
                             statistics.median(runs["true"]), 5, 1)
