"""What Duktape costs when its tiny functions are only counted, or skipped."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import tracer
from figures import NUMBER, RATIO, Figure, at_most, duration
from rig import Rig, Run

CallPath = tuple[str, ...]


def calls_by_path(rig: Rig) -> Counter[CallPath]:
    paths: dict[int | None, CallPath] = {None: ()}
    calls: Counter[CallPath] = Counter()
    for row in tracer.analyze(rig, "--by-path").rows:
        paths[row["id"]] = (*paths[row["parent"]], row["function"])
        calls[paths[row["id"]]] += row["calls"]
    return calls


def wall_ratio(name: str, ours: Run, base: Run, limit: float, aim: float) -> Figure:
    return at_most(name, ours.wall_ns / base.wall_ns, RATIO, limit, aim,
                   f"{duration(ours.wall_ns)} against {duration(base.wall_ns)}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "floor", "counted", "traced"], "duktape")
    traced = rig.command("traced", "duktape")
    tracer.record_all(rig, traced, rig.true_calls("duktape"))
    full = calls_by_path(rig)
    wrong_paths: set[CallPath] = set()

    def run_counting() -> Run:
        run = tracer.record(rig, traced, TRACE_TINY="count")
        counted = calls_by_path(rig)
        wrong_paths.update(path for path in full | counted if full[path] != counted[path])
        return run

    def run_skipping() -> Run:
        run = tracer.record(rig, traced, TRACE_TINY="skip")
        tracer.analyze(rig).expect_calls(1, "main")
        return run

    runs = rig.medians({"plain": partial(rig.run, rig.command("plain", "duktape")),
                        "floor": partial(rig.run, rig.command("floor", "duktape")),
                        "count": run_counting, "skip": run_skipping})
    yield wall_ratio("`TRACE_TINY=count`: wall time ÷ floor", runs["count"], runs["floor"],
                     0.6, 0.4)
    yield at_most("`TRACE_TINY=count`: paths whose count differs from the full trace's",
                  len(wrong_paths), NUMBER, 0, basis=f"{len(full):,} paths")
    yield wall_ratio("`TRACE_TINY=skip`: wall time ÷ untraced", runs["skip"], runs["plain"],
                     2.5, 1.5)
