"""How fast trace-ctl looks into a running process."""

import json
import re
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

import tracer
from figures import MILLISECONDS, Figure, Unit, at_most, mebibytes
from rig import CannotRun, Command, Rig, Run, failure, median_run
from tracer import TIMED

CROWD = 11_000
FEW = 8
SAMPLING_S = 2
PER_SECOND = Unit("{:,.0f}", " a second")
# Calls before `top` starts, for a short trace and for a long one.
HISTORIES = (1_000, 200_000_000)
TABLES = 20


@contextmanager
def crowd(rig: Rig, threads: int, calls: int, **settings: str) -> Iterator[int]:
    """The pid of a process whose threads have made their calls, and now wait."""
    command = rig.command("traced", "crowd", "idle", threads, calls)
    with rig.start(command, **settings) as process:
        assert process.stdout
        if process.stdout.readline():
            yield process.pid
        else:
            raise failure(command, process.wait(), process.communicate()[1])
        process.communicate()


def ctl(rig: Rig, *arguments: str | int) -> Run:
    command: Command = [rig.programs / "prefix/bin/trace-ctl", *map(str, arguments)]
    return rig.run(command)


def stacks(rig: Rig, pid: int, state: str) -> Figure:
    rows = json.loads(ctl(rig, "stacks", pid, "--format", "json").stdout)["rows"]
    found = sum(row["threads"] for row in rows if row["stack"] == ["run_thread"])
    if found != CROWD:
        raise CannotRun(f"stacks shows {found} of the {CROWD} threads")
    run = median_run([ctl(rig, "stacks", pid) for _ in range(rig.runs)])
    return at_most(f"`stacks`, {CROWD:,} threads, {state}", run.wall_ns / 1e6, MILLISECONDS, 1000,
                   basis=f"{mebibytes(run.peak_bytes)} of memory")


def sample_rate(rig: Rig, pid: int, threads: int, rate: int) -> Figure:
    rates, shares = [], []
    for _ in range(min(rig.runs, 3)):
        run = ctl(rig, "sample", pid, "--for", f"{SAMPLING_S}s", "--rate", rate)
        said = re.search(r"([\d.]+) a second", run.stderr)
        if not said:
            raise CannotRun(f"sample does not give its rate: {run.stderr}")
        rates.append(float(said[1]))
        shares.append(run.cpu_ns / run.wall_ns)
    return at_most(f"`sample --rate {rate}`, {threads:,} threads", statistics.median(rates),
                   PER_SECOND, basis=f"{statistics.median(shares):.0%} of a core")


def top_cost(rig: Rig, calls: int) -> Figure:
    with crowd(rig, 1, calls, **TIMED) as pid:
        time.sleep(0.2)
        one, many = (ctl(rig, "top", pid, "--interval", "10ms", "--count", count).cpu_ns
                     for count in (1, 1 + TABLES))
        size = mebibytes(tracer.trace_path(rig).stat().st_size)
    return at_most(f"`top`, CPU time a table, idle after {calls:,} calls",
                   (many - one) / TABLES / 1e6, MILLISECONDS,
                   basis=f"a trace of {size}; {one / 1e6:.0f} ms up to the first table")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["traced"], "crowd")
    with crowd(rig, CROWD, 10) as pid:
        yield stacks(rig, pid, "recording")
    with crowd(rig, CROWD, 10, TRACE_PAUSED="1") as pid:
        yield stacks(rig, pid, "paused")
        yield sample_rate(rig, pid, CROWD, 1000)
    with crowd(rig, FEW, 10, TRACE_PAUSED="1") as pid:
        for rate in (1000, 10_000):
            yield sample_rate(rig, pid, FEW, rate)
    for calls in HISTORIES:
        yield top_cost(rig, calls)
