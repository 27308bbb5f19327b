"""Ten billion calls, recorded and analyzed in the memory that a hundredth of them takes."""

import shutil
from collections.abc import Iterator

import tracer
from figures import RATIO, Figure, at_most, duration, mebibytes, millions
from rig import CannotRun, Rig, Run
from tracer import TIMED

ON_REQUEST = True
CALLS = 10**10
DISK_BYTES = CALLS
TIME_LIMIT_S = 3600


def record_and_read(rig: Rig, rounds: int, calls: int) -> tuple[Run, Run]:
    recording = tracer.record(rig, rig.command("traced", "json", rounds, 1), TRACE_MAX_SIZE="64G",
                              **TIMED)
    report = tracer.analyze(rig, "--by-path")
    report.expect_calls(calls)
    return recording, report.run


def measure(rig: Rig) -> Iterator[Figure]:
    if shutil.disk_usage(rig.scratch).free < DISK_BYTES:
        raise CannotRun(f"{rig.programs} needs {DISK_BYTES // 10**9} GB of free space")
    rig.build(["counted", "traced"], "json")
    rig.time_limit_s = TIME_LIMIT_S
    # Every round makes the same calls.
    first = rig.true_calls("json", 1, 1)
    each = rig.true_calls("json", 2, 1) - first
    rounds = CALLS // each + 1
    calls = first + (rounds - 1) * each
    small = record_and_read(rig, rounds // 100, first + (rounds // 100 - 1) * each)
    large = record_and_read(rig, rounds, calls)
    size = mebibytes(tracer.trace_path(rig).stat().st_size)
    for job, before, after in zip(("recording", "`--by-path`"), small, large):
        yield at_most(f"json, {millions(calls)} calls: memory of {job} ÷ a hundredth of the run",
                      after.peak_bytes / before.peak_bytes, RATIO, 1.2, 1.0,
                      f"{mebibytes(after.peak_bytes)} against {mebibytes(before.peak_bytes)}; "
                      f"{duration(after.cpu_ns)} of CPU time for {size}")
