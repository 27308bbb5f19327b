"""The analyzer's memory on a trace with millions of paths, and how soon it refuses more."""

import time
from collections.abc import Iterator

import tracer
from figures import Figure, Unit, at_most, duration, mebibytes
from rig import CannotRun, Rig
from tracer import TIMED

MEGABYTES = Unit("{:.0f}", " MB")
BYTES_A_PATH = Unit("{:.0f}", " B")
SECONDS = Unit("{:.1f}", " s")
DEPTH = 22
PATHS = 2**DEPTH


def refusal(rig: Rig) -> Figure:
    tracer.record(rig, rig.command("traced", "branches", DEPTH + 4, 1), **TIMED)
    start_s = time.monotonic()
    with rig.start([tracer.analyzer(rig)]) as process:
        _, stderr = process.communicate()
    if "different call paths" not in stderr:
        raise CannotRun(f"the analyzer did not refuse: {stderr.strip()}")
    return at_most("67 million paths: time until the refusal", time.monotonic() - start_s, SECONDS)


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["traced"], "branches")
    tracer.record_all(rig, rig.command("traced", "branches", DEPTH, 1), PATHS, **TIMED)
    size = mebibytes(tracer.trace_path(rig).stat().st_size)
    for options in ("--by-function", "--percentiles", "--exclude main"):
        run = rig.run([tracer.analyzer(rig), *options.split()])
        yield at_most(f"4 million paths: `{options}` memory", run.peak_bytes / 1e6, MEGABYTES, 200,
                      basis=f"{duration(run.wall_ns)}, from {size}")
    for options in ("--by-path", "-o out.callgrind", "-o out.html"):
        run = rig.run([tracer.analyzer(rig), *options.split()])
        yield at_most(f"4 million paths: `{options}` memory a path", run.peak_bytes / PATHS,
                      BYTES_A_PATH, 100, basis=duration(run.wall_ns))
    yield refusal(rig)
