"""What timing every call costs in wall and CPU time, against the floor and against uftrace."""

from collections.abc import Callable, Iterator
from functools import partial

import tracer
import uftrace
from figures import RATIO, Figure, Table, at_most, millions
from rig import Rig, Run
from tracer import WAYS

# Arguments for some 16 million calls a thread. Duktape's errors would derail uftrace.
WORKLOADS = {"calls": (4_000_000,), "duktape": (10, 0), "json": (10,)}
BASELINES = ("plain", "empty", "floor")


def compare(rig: Rig, workload: str, arguments: tuple[int, ...], calls: int) -> dict[str, Run]:
    """Median runs by contender. uftrace is absent if it lost a call in any run."""
    losses = []

    def run_uftrace() -> Run:
        try:
            return uftrace.record_all(rig, rig.command("unlinked", workload, *arguments), calls)
        except uftrace.LostCalls as loss:
            losses.append(loss)
            return Run(0, 0, 0)
        finally:
            uftrace.discard(rig)

    contenders: dict[str, Callable[[], Run]] = {
        variant: partial(rig.run, rig.command(variant, workload, *arguments))
        for variant in BASELINES}
    for name, settings in WAYS.items():
        contenders[name] = partial(tracer.record_all, rig,
                                   rig.command("traced", workload, *arguments), calls, **settings)
    contenders["uftrace"] = run_uftrace
    runs = rig.medians(contenders)
    if losses:
        del runs["uftrace"]
    return runs


def against_floor(name: str, runs: dict[str, Run], time: Callable[[Run], float],
                  limit: float, aim: float) -> Figure:
    ratios = {contender: time(run) / time(runs["floor"]) for contender, run in runs.items()}
    peer = RATIO.show(ratios["uftrace"]) if "uftrace" in ratios else "lost calls"
    return at_most(name, ratios["timed"], RATIO, limit, aim,
                   f"default: {RATIO.show(ratios['default'])}; uftrace: {peer}")


def per_call(run: Run | None, calls: int) -> str:
    return f"{run.wall_ns / calls:.1f} / {run.cpu_ns / calls:.1f}" if run else "lost calls"


def measure(rig: Rig) -> Iterator[Figure | Table]:
    rig.build([*BASELINES, "counted", "traced", "unlinked"], *WORKLOADS)
    contenders = (*BASELINES, *WAYS, "uftrace")
    rows = []
    for workload, size in WORKLOADS.items():
        for threads in (1, 2):
            calls = rig.true_calls(workload, *size, threads)
            runs = compare(rig, workload, (*size, threads), calls)
            name = f"{workload}, {'one thread' if threads == 1 else 'two threads'}"
            yield against_floor(f"{name}: wall time ÷ floor", runs, lambda run: run.wall_ns,
                                1.25, 1.05 if threads == 1 else 1.15)
            yield against_floor(f"{name}: CPU time ÷ floor", runs, lambda run: run.cpu_ns,
                                *((1.3, 1.15) if threads == 1 else (1.6, 1.3)))
            rows.append([name, millions(calls),
                         *(per_call(runs.get(contender), calls) for contender in contenders)])
    yield Table(["ns a call, wall / CPU", "calls", *contenders], rows)
