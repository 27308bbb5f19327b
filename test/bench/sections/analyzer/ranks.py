"""How the time and memory of merging grow with the ranks of a job."""

import shutil
from collections.abc import Iterator
from functools import partial

import tracer
from figures import RATIO, Figure, at_most, duration, mebibytes
from rig import Rig

RANKS = 1024
FEW_RANKS = 102
ARGUMENTS = (0, 0)
# A solver has about so many. With more, the paths would hide the memory that each rank adds.
PATHS = 2000


def record_ranks(rig: Rig, first: int, end: int) -> None:
    launcher = f'seq {first} {end - 1} | xargs -P 4 -I @ env PMIX_RANK=@ "$@"'
    tracer.record(rig, ["sh", "-c", launcher, "sh", *rig.command("traced", "duktape", *ARGUMENTS)],
                  TRACE_MODE="summary", TRACE_MAX_PATHS=str(PATHS), TRACE_OUT="many/out.trc",
                  PMIX_NAMESPACE="job")


def record_job(rig: Rig) -> None:
    """The few ranks are the first of the many, in a folder of their own."""
    (rig.scratch / "many").mkdir()
    record_ranks(rig, 0, FEW_RANKS)
    shutil.copytree(rig.scratch / "many", rig.scratch / "few")
    record_ranks(rig, FEW_RANKS, RANKS)


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["counted", "traced"], "duktape")
    record_job(rig)
    merges = {"few": ("few",), "many": ("many",), "alone": ("few", "--jobs", "1")}
    runs = rig.medians({key: partial(rig.run, [tracer.analyzer(rig), *options, "-o", f"{key}.trc"])
                        for key, options in merges.items()})
    report = tracer.analyze(rig, "--imbalance", "many.trc")
    report.expect_calls(RANKS * rig.true_calls("duktape", *ARGUMENTS))
    few, many = runs["few"], runs["many"]
    name = f"merging {RANKS:,} ranks' summaries ÷ merging {FEW_RANKS}"
    yield at_most(f"{name}: time", many.wall_ns / few.wall_ns, RATIO, 11,
                  basis=f"{duration(many.wall_ns)} against {duration(few.wall_ns)}, "
                        f"{len(report.rows)} functions")
    yield at_most(f"{name}: memory", many.peak_bytes / few.peak_bytes, RATIO, 1.5,
                  basis=f"{mebibytes(many.peak_bytes)} against {mebibytes(few.peak_bytes)}")
    yield at_most(f"merging {FEW_RANKS} ranks' summaries: time ÷ that with `--jobs 1`",
                  few.wall_ns / runs["alone"].wall_ns, RATIO, None,
                  basis=f"{duration(few.wall_ns)} against {duration(runs['alone'].wall_ns)}")
