"""The memory and the descriptors that the runtime takes for many threads."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

import footprint
import tracer
from figures import KIB, NUMBER, RATIO, Figure, at_most, mebibytes
from footprint import Footprint
from rig import CannotRun, Rig, failure
from tracer import TIMED

LIVE_THREADS = 11_000
SHORT_THREADS = 5_000
FEW_CALLS = 10
# More events than fit in the limit for a thread, so what a busy spell took has to be given back.
MANY_CALLS = 2_000
# Several of the writer's periods.
SETTLE_S = 0.3


def observe(rig: Rig, variant: str, kind: str, threads: int, calls: int) -> Footprint:
    command = rig.command(variant, "crowd", kind, threads, calls)
    found = None
    with rig.start(command, **TIMED) as process:
        assert process.stdout
        if process.stdout.readline():
            time.sleep(SETTLE_S if variant == "traced" else 0)
            found = footprint.read(process.pid, rig.scratch / f"{tracer.TRACE}.live")
        _, stderr = process.communicate()
    if process.returncode != 0 or stderr or not found:
        raise failure(command, process.returncode, stderr)
    if variant == "traced":
        tracer.analyze(rig).expect_calls(threads * calls, "leaf")
    return found


def added(rig: Rig, kind: str, threads: int, calls: int) -> Footprint:
    """What the traced program holds beyond the plain one."""
    runs = rig.interleave({variant: partial(observe, rig, variant, kind, threads, calls)
                           for variant in ("plain", "traced")})
    pairs = list(zip(runs["traced"], runs["plain"]))
    return Footprint(
        statistics.median_high(a.memory_bytes - b.memory_bytes for a, b in pairs),
        statistics.median_high(a.peak_resident_bytes - b.peak_resident_bytes for a, b in pairs),
        max(a.descriptors - b.descriptors for a, b in pairs))


def per_idle_thread(ours: Footprint, calls: int) -> Figure:
    return at_most(f"memory a thread, {LIVE_THREADS:,} idle after {calls:,} calls each",
                   ours.memory_bytes / LIVE_THREADS / 1024, KIB, 16,
                   basis=f"{mebibytes(ours.memory_bytes)} in all")


def growth(what: str, few_bytes: int, many_bytes: int) -> Figure:
    if few_bytes <= 0:
        raise CannotRun(f"{what} is no higher than the plain program's, so it has no ratio")
    return at_most(f"{what}, {10 * SHORT_THREADS:,} short threads ÷ {SHORT_THREADS:,}",
                   many_bytes / few_bytes, RATIO, 1.2,
                   basis=f"{mebibytes(many_bytes)} against {mebibytes(few_bytes)}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "traced"], "crowd")
    crowd = added(rig, "idle", LIVE_THREADS, FEW_CALLS)
    yield per_idle_thread(crowd, FEW_CALLS)
    yield per_idle_thread(added(rig, "idle", LIVE_THREADS, MANY_CALLS), MANY_CALLS)

    alone = added(rig, "idle", 1, FEW_CALLS)
    yield at_most("descriptors a thread", (crowd.descriptors - alone.descriptors) / LIVE_THREADS,
                  NUMBER, 0, basis=f"{crowd.descriptors} in all, {alone.descriptors} with one")

    few, many = (added(rig, "short", count, FEW_CALLS)
                 for count in (SHORT_THREADS, 10 * SHORT_THREADS))
    yield growth("memory at the end", few.memory_bytes, many.memory_bytes)
    yield growth("peak resident memory", few.peak_resident_bytes, many.peak_resident_bytes)
