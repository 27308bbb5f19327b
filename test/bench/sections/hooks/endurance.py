"""One run of Duktape at ten times its usual size: costs a call must not grow with the run."""

from collections.abc import Iterator

import tracer
from figures import BYTES, RATIO, Figure, at_most, duration, mebibytes, millions
from rig import Rig
from tracer import TIMED

USUAL_ROUNDS = 40
ROUNDS = 10 * USUAL_ROUNDS


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["counted", "floor", "traced"], "duktape")
    usual = tracer.record(rig, rig.command("traced", "duktape", USUAL_ROUNDS), **TIMED)
    calls = rig.true_calls("duktape", ROUNDS)
    floor = rig.run(rig.command("floor", "duktape", ROUNDS))
    ours = tracer.record_all(rig, rig.command("traced", "duktape", ROUNDS), calls, **TIMED)
    size_bytes = tracer.trace_path(rig).stat().st_size

    name = f"duktape, {millions(calls)} calls"
    yield at_most(f"{name}: wall time ÷ floor", ours.wall_ns / floor.wall_ns, RATIO, 1.25, 1.05,
                  f"{duration(ours.wall_ns)} against {duration(floor.wall_ns)}")
    yield at_most(f"{name}: CPU time ÷ floor", ours.cpu_ns / floor.cpu_ns, RATIO, 1.6, 1.3,
                  f"{duration(ours.cpu_ns)} against {duration(floor.cpu_ns)}")
    yield at_most(f"{name}: file size a call", size_bytes / calls, BYTES, 1, 0.35,
                  mebibytes(size_bytes))
    yield at_most(f"{name}: peak memory ÷ a tenth of the run", ours.peak_bytes / usual.peak_bytes,
                  RATIO, 1.2,
                  basis=f"{mebibytes(ours.peak_bytes)} against {mebibytes(usual.peak_bytes)}")
