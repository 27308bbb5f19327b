"""What tracing costs by default, and when tiny functions are only counted or skipped."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import tracer
from figures import NUMBER, RATIO, Figure, at_most, duration
from rig import Rig, Run
from tracer import TIMED

CallPath = tuple[str, ...]


def calls_by_path(rig: Rig) -> Counter[CallPath]:
    paths: dict[int | None, CallPath] = {None: ()}
    calls: Counter[CallPath] = Counter()
    for row in tracer.analyze(rig, "--by-path").rows:
        paths[row["id"]] = (*paths[row["parent"]], row["function"])
        calls[paths[row["id"]]] += row["calls"]
    return calls


class PathCheck:
    """Holds the calls on each path, in every run, against a run that times every call."""

    def __init__(self, rig: Rig, workload: str) -> None:
        self._rig, self._command = rig, rig.command("traced", workload)
        tracer.record_all(rig, self._command, rig.true_calls(workload), **TIMED)
        self._timed = calls_by_path(rig)
        self._wrong: dict[str | None, set[CallPath]] = {}

    def run(self, **settings: str) -> Run:
        run = tracer.record(self._rig, self._command, **settings)
        found = calls_by_path(self._rig)
        self._wrong.setdefault(settings.get("TRACE_TINY"), set()).update(
            path for path in self._timed | found if self._timed[path] != found[path])
        return run

    def figure(self, name: str, tiny: str | None = None) -> Figure:
        return at_most(f"{name}: paths whose calls differ from `TRACE_TINY=time`",
                       len(self._wrong[tiny]), NUMBER, 0, basis=f"{len(self._timed):,} paths")


def wall_ratio(name: str, ours: Run, base: Run, limit: float, aim: float) -> Figure:
    return at_most(name, ours.wall_ns / base.wall_ns, RATIO, limit, aim,
                   f"{duration(ours.wall_ns)} against {duration(base.wall_ns)}")


def measure_duktape(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "floor", "counted", "traced"], "duktape")
    check = PathCheck(rig, "duktape")

    def run_skipping() -> Run:
        run = tracer.record(rig, rig.command("traced", "duktape"), TRACE_TINY="skip")
        tracer.analyze(rig).expect_calls(1, "main")
        return run

    runs = rig.medians({"plain": partial(rig.run, rig.command("plain", "duktape")),
                        "floor": partial(rig.run, rig.command("floor", "duktape")),
                        "default": check.run, "count": partial(check.run, TRACE_TINY="count"),
                        "skip": run_skipping})
    yield wall_ratio("duktape, default: wall time ÷ floor", runs["default"], runs["floor"],
                     0.55, 0.25)
    yield check.figure("duktape, default")
    yield wall_ratio("duktape, `TRACE_TINY=count`: wall time ÷ floor", runs["count"], runs["floor"],
                     0.6, 0.4)
    yield check.figure("duktape, `TRACE_TINY=count`", "count")
    yield wall_ratio("duktape, `TRACE_TINY=skip`: wall time ÷ untraced", runs["skip"],
                     runs["plain"], 2.5, 1.5)


def measure(rig: Rig) -> Iterator[Figure]:
    yield from measure_duktape(rig)
    rig.build(["plain", "counted", "traced"], "phases")
    check = PathCheck(rig, "phases")
    runs = rig.medians({"plain": partial(rig.run, rig.command("plain", "phases")),
                        "default": check.run})
    yield wall_ratio("phases, default: wall time ÷ untraced", runs["default"], runs["plain"], 5, 3)
    yield check.figure("phases, default")
