"""A window of a hundredth of a billion-call trace, against reading all of it."""

import json
from collections.abc import Iterator
from functools import partial

import tracer
from figures import Figure, Unit, at_most, duration, mebibytes, millions
from rig import CannotRun, Rig, Run
from tracer import TIMED

CALLS = 10**9
PROBE_ROUNDS = 4
SHARE = Unit("{:.1f}", "%")


def read(rig: Rig, least_calls: int, most_calls: int, *window: str) -> Run:
    run = rig.run([tracer.analyzer(rig), tracer.TRACE, "--strict", "--format=json", *window])
    calls = sum(row["calls"] for row in json.loads(run.stdout)["rows"])
    if not least_calls <= calls <= most_calls:
        raise CannotRun(f"the report has {calls} calls, not {least_calls} to {most_calls}")
    return run


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["counted", "traced"], "duktape")
    rounds = -(-CALLS * PROBE_ROUNDS // rig.true_calls("duktape", PROBE_ROUNDS))
    calls = rig.true_calls("duktape", rounds)
    tracer.record(rig, rig.command("traced", "duktape", rounds), **TIMED)
    size_bytes = tracer.trace_path(rig).stat().st_size
    part_ns = tracer.analyze(rig).total("exclusive_ns") // 100

    # Calls are not spread evenly, but a window with next to none would prove nothing.
    starts = {"middle": 50, "end": 99}
    contenders = {name: partial(read, rig, calls // 400, calls // 25, f"--from={start * part_ns}ns",
                                f"--to={(start + 1) * part_ns}ns")
                  for name, start in starts.items()}
    runs = rig.medians(contenders | {"whole": partial(read, rig, calls, calls)})
    whole_ns = runs["whole"].wall_ns
    for name in starts:
        yield at_most(f"duktape, {millions(calls)} calls: 1% at the {name} ÷ the whole",
                      100 * runs[name].wall_ns / whole_ns, SHARE, 5,
                      basis=f"{duration(runs[name].wall_ns)} against {duration(whole_ns)}, "
                            f"{mebibytes(size_bytes)}")
