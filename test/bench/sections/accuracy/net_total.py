"""The net total of two interpreters by default, against the same binary with its hooks out."""

import statistics
from collections.abc import Iterator

import tracer
from figures import RATIO, Bound, Figure, duration
from rig import ROOT, Command, Rig

# Lua comes last, since its source may be missing.
WORKLOADS = {"duktape": (), "lua": (str(ROOT / "test/bench/workloads/mixed.lua"),)}
LIMIT, AIM = (0.8, 1.3), (0.95, 1.05)


def reported_ns(rig: Rig, command: Command) -> float:
    tracer.record(rig, command)
    return tracer.analyze(rig).total("exclusive_net_ns")


def net_total(rig: Rig, workload: str) -> Figure:
    command = rig.command("traced", workload, *WORKLOADS[workload])
    runs = rig.interleave({
        "shown": lambda: reported_ns(rig, command),
        "true": lambda: tracer.record(rig, command, TRACE_PAUSED="dormant").wall_ns})
    shown_ns, true_ns = (statistics.median(times) for times in runs.values())
    ratio = shown_ns / true_ns
    limit, aim = (Bound(f"{least}–{most}×", least <= ratio <= most) for least, most in (LIMIT, AIM))
    return Figure(f"{workload}: net total ÷ the same binary with its hooks out", RATIO.show(ratio),
                  limit, aim, f"{duration(shown_ns)} against {duration(true_ns)}")


def measure(rig: Rig) -> Iterator[Figure]:
    for workload in WORKLOADS:
        rig.build(["traced"], workload)
        yield net_total(rig, workload)
