"""How many busy threads the writer could keep up with, and the memory that many of them take."""

import os
import resource
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tracer
from figures import Figure, Unit, at_least, at_most, mebibytes
from rig import CannotRun, Rig, Run, failure
from tracer import TIMED

# Some 130 million calls on two threads.
DUKTAPE = (40, 0, 2)
LOOK_S = 0.1
BUSY_THREADS = 512
BUSY_ROUNDS = 50_000
THREADS = Unit("{:.0f}", "")
MIB = Unit("{:.0f}", " MiB")


@dataclass(frozen=True)
class Look:
    writer_ns: int
    program_ns: int


def look(pid: int) -> Look | None:
    """None unless the writer and both busy threads are there."""
    try:
        tasks = [((task / "comm").read_text() == "trace-writer\n",
                  int((task / "schedstat").read_text().split()[0]))
                 for task in Path(f"/proc/{pid}/task").iterdir()]
    except (FileNotFoundError, ProcessLookupError):
        return None
    writer_ns = sum(ns for is_writer, ns in tasks if is_writer)
    return Look(writer_ns, sum(ns for _, ns in tasks) - writer_ns) if len(tasks) == 3 else None


def children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e9 * (usage.ru_utime + usage.ru_stime)


def costs_ns(rig: Rig, calls: int, **settings: str) -> tuple[float, float]:
    """What a call costs the writer and its own thread, as they share it after the run's start."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    command = ["taskset", "-c", cores, *rig.command("traced", "duktape", *DUKTAPE)]
    tracer.trace_path(rig).unlink(missing_ok=True)
    looks = []
    earlier_ns = children_cpu_ns()
    with rig.start(command, **settings) as process:
        while process.poll() is None:
            time.sleep(LOOK_S)
            looks.append(look(process.pid))
        _, stderr = process.communicate()
    call_ns = (children_cpu_ns() - earlier_ns) / calls
    if process.returncode != 0 or stderr:
        raise failure(command, process.returncode, stderr)
    tracer.analyze(rig).expect_calls(calls)
    steady = [each for each in looks if each][1:]
    if len(steady) < 2:
        raise CannotRun("the run was too short to be measured")
    writer_ns = steady[-1].writer_ns - steady[0].writer_ns
    share = writer_ns / (writer_ns + steady[-1].program_ns - steady[0].program_ns)
    return call_ns * share, call_ns * (1 - share)


def saturation(rig: Rig) -> Iterator[Figure]:
    calls = rig.true_calls("duktape", *DUKTAPE)
    for mode, bounds in (("events", (64, 256)), ("summary", (None, None))):
        runs = [costs_ns(rig, calls, TRACE_MODE=mode, **TIMED) for _ in range(rig.runs)]
        writer_ns, own_ns = (statistics.median(run[part] for run in runs) for part in (0, 1))
        yield at_least(f"`{mode}`: busy threads at which the writer would saturate",
                       own_ns / writer_ns, THREADS, *bounds,
                       f"a call takes {writer_ns:.3f} ns of the writer's CPU time, "
                       f"and {own_ns:.1f} ns of its own thread's")


def busy_memory(rig: Rig) -> Figure:
    arguments = (BUSY_ROUNDS, BUSY_THREADS)

    def traced() -> Run:
        run = tracer.record(rig, rig.command("traced", "calls", *arguments), **TIMED)
        tracer.analyze(rig).expect_calls(BUSY_ROUNDS * BUSY_THREADS, "branch")
        return run

    runs = rig.medians({"plain": partial(rig.run, rig.command("plain", "calls", *arguments)),
                        "traced": traced})
    ours, plain = runs["traced"].peak_bytes, runs["plain"].peak_bytes
    return at_most(f"peak memory added to {BUSY_THREADS} busy threads", (ours - plain) / 2**20, MIB,
                   128, basis=f"{mebibytes(ours)} against {mebibytes(plain)}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["counted", "traced"], "duktape")
    rig.build(["plain", "traced"], "calls")
    yield from saturation(rig)
    yield busy_memory(rig)
