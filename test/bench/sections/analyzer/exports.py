"""The time, memory and file size of each export, and how memory follows the length of a trace."""

from collections.abc import Iterator
from functools import partial

import tracer
from figures import RATIO, Figure, at_most, mebibytes, millions
from rig import Rig
from tracer import TIMED

FORMATS = ("perfetto", "folded", "speedscope", "pprof", "callgrind")


def memory_growth(rig: Rig, name: str, calls: int) -> Figure:
    analyzer = rig.programs / "prefix/bin/trace-analyze"
    small, large = rig.medians({
        size: partial(rig.run, [analyzer, f"{size}.trc", "--format", name, "-o", f"{size}.export"])
        for size in ("small", "large")}).values()
    file_bytes = (rig.scratch / "large.export").stat().st_size
    return at_most(f"json: `--format {name}` memory at 10× the events",
                   large.peak_bytes / small.peak_bytes, RATIO, 1.2, 1.0,
                   f"{millions(calls)} calls in {large.wall_ns / 1e9:.2f} s and "
                   f"{mebibytes(large.peak_bytes)}, to a file of {mebibytes(file_bytes)}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["counted", "traced"], "json")
    # Every round of this workload takes the same paths.
    for size, rounds in (("small", 4), ("large", 40)):
        calls = rig.true_calls("json", rounds, 1)
        tracer.record_all(rig, rig.command("traced", "json", rounds, 1), calls, **TIMED)
        tracer.trace_path(rig).replace(rig.scratch / f"{size}.trc")
    for name in FORMATS:
        yield memory_growth(rig, name, calls)
