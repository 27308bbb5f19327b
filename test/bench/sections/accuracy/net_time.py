"""The net time that we report for short functions, against the untraced program's own clock."""

import statistics
from collections.abc import Iterator
from functools import partial

import tracer
from figures import Figure, duration, time_error
from rig import Rig
from tracer import TIMED

KINDS = ("arithmetic", "memory", "branches")
# A function's length in nanoseconds, and the aim for its error in percent.
AIMS = {100: 10, 1_000: 3, 10_000: 3}
LIMIT_PERCENT = 10
BATCH_CALLS = 1_000
RUN_NS = 100_000_000


def clocked_ns(rig: Rig, variant: str, kind: str, steps: int, batches: int) -> float:
    """The time of one batch, by the program's own clock."""
    run = tracer.record(rig, rig.command(variant, "durations", kind, steps, batches), **TIMED)
    return int(run.stdout) / batches


def reported_ns(rig: Rig, function: str, kind: str, steps: int, batches: int) -> float:
    """The function's net time in one batch, by our report."""
    tracer.record(rig, rig.command("traced", "durations", kind, steps, batches), **TIMED)
    report = tracer.analyze(rig)
    report.expect_calls(batches * BATCH_CALLS, kind)
    return report.total("inclusive_net_ns", function) / batches


def hook_cost_ns(rig: Rig) -> float:
    """What tracing adds to a call of an empty function."""
    runs = rig.interleave({variant: partial(clocked_ns, rig, variant, "arithmetic", 0, 1_000)
                           for variant in ("plain", "traced")})
    return (statistics.median(runs["traced"]) - statistics.median(runs["plain"])) / BATCH_CALLS


def steps_for(rig: Rig, kind: str, length_ns: int) -> int:
    steps = length_ns
    for _ in range(2):
        batches = max(1, RUN_NS // 10 // (length_ns * BATCH_CALLS))
        call_ns = clocked_ns(rig, "plain", kind, steps, batches) / BATCH_CALLS
        steps = max(1, round(steps * length_ns / call_ns))
    return steps


def batch_times(rig: Rig, function: str, kind: str, length_ns: int) -> tuple[float, float]:
    """The reported and the true time of a batch whose calls take about this long each."""
    load = (kind, steps_for(rig, kind, length_ns), RUN_NS // (length_ns * BATCH_CALLS))
    runs = rig.interleave({"shown": partial(reported_ns, rig, function, *load),
                           "true": partial(clocked_ns, rig, "plain", *load)})
    return statistics.median(runs["shown"]), statistics.median(runs["true"])


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "traced"], "durations")
    hook_ns = hook_cost_ns(rig)
    for kind in KINDS:
        for length_ns, aim in AIMS.items():
            shown_ns, true_ns = (ns / BATCH_CALLS for ns in batch_times(rig, kind, kind, length_ns))
            yield time_error(f"{kind}, {duration(length_ns)}", shown_ns, true_ns,
                             max(LIMIT_PERCENT, 100 * hook_ns / true_ns), aim)
    yield time_error(f"caller of {BATCH_CALLS:,} calls of 300 ns",
                     *batch_times(rig, "caller", "arithmetic", 300), LIMIT_PERCENT, 3)
    yield Figure("one call's hook cost", duration(hook_ns), None, None, "an empty function")
