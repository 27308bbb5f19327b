"""Values, --calls, allocations and locks, beside uftrace, Valgrind and heaptrack."""

import re
import shutil
import statistics
from collections.abc import Iterator
from functools import partial

import tracer
import uftrace
from figures import BYTES, NUMBER, RATIO, Figure, at_least, at_most, duration, time_error
from rig import CannotRun, Command, Rig, Run

CALLS = 4_000_000
LISTED_CALLS = 1_000_000
ALLOCATIONS = 2_000_000
ROUNDS = 20_000
WAITS, WAIT_MS = 20, 10
ROWS = ("create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n "
        "where i < 5000) insert into t select i, hex(i * i) from n; create index j on t(b); "
        "select count(*) from t where b like '3%'")
# Neither copies its environment or sizes a block by the processor. Valgrind changes both.
REAL_PROGRAMS: dict[str, Command] = {
    "sqlite3": ["/usr/bin/sqlite3", ":memory:", ROWS],
    "ld.gold": ["/usr/bin/ld.gold", "-r", "--whole-archive", "/usr/lib/x86_64-linux-gnu/libz.a",
                "-o", "z.o"],
}


def cost_of_values(rig: Rig) -> Iterator[Figure]:
    command = rig.command("plain", "valued", "calls", CALLS)
    valued = tracer.hooked(rig, command, "--values", "combine")
    runs = rig.medians({
        "empty": partial(tracer.record, rig,
                         tracer.hooked(rig, rig.command("plain", "valued", "calls", 0))),
        "timed": partial(tracer.record, rig, tracer.hooked(rig, command), **tracer.TIMED),
        "values": partial(tracer.record, rig, valued),
    })
    ns = {name: (run.wall_ns - runs["empty"].wall_ns) / CALLS for name, run in runs.items()}
    yield at_most("a call with three integers ÷ a plain timed call", ns["values"] / ns["timed"],
                  RATIO, 1.5, 1.2, f"{duration(ns['values'])}, {duration(ns['timed'])}")
    tracer.record(rig, valued)
    tracer.analyze(rig).expect_calls(CALLS, "combine")
    yield at_most("size of such a call", tracer.trace_path(rig).stat().st_size / CALLS, BYTES, 8, 4,
                  "a counter, two random bits, ten random bits, and the result")


def listed(rig: Rig, command: Command) -> Run:
    # Freeing the last list's blocks is no part of this run's time.
    (rig.scratch / "calls.txt").unlink(missing_ok=True)
    run = rig.run(["sh", "-c", '"$@" >calls.txt', "sh", *command])
    with (rig.scratch / "calls.txt").open() as lines:
        if sum("combine" in line for line in lines) != LISTED_CALLS:
            raise CannotRun(f"{command[0]} did not list each call")
    return run


def speed_of_listing(rig: Rig) -> Figure:
    """Each call has values of its own, so that no lines fold."""
    command = rig.command("plain", "valued", "calls", LISTED_CALLS)
    tracer.record(rig, tracer.hooked(rig, command, "--values", "combine"))
    data = uftrace.data_path(rig)
    rig.run(["uftrace", "record", "--no-event", "--no-libcall", "-P", "combine", "-A", "combine",
             "-R", "combine", "-d", data, *command])
    runs = rig.medians({
        "ours": partial(listed, rig, [tracer.analyzer(rig), "--calls"]),
        "theirs": partial(listed, rig, ["uftrace", "replay", "--no-pager", "-d", data]),
    })
    uftrace.discard(rig)
    ns = {name: run.wall_ns / LISTED_CALLS for name, run in runs.items()}
    return at_least("`--calls`: our speed ÷ `uftrace replay`'s", ns["theirs"] / ns["ours"], RATIO,
                    5, 20, f"{duration(ns['ours'])} and {duration(ns['theirs'])} a line")


def against_valgrind(rig: Rig, name: str, command: Command) -> Iterator[Figure]:
    summary = rig.run(["valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no", *command])
    found = re.search(r"usage: (\d+) allocs \d+ frees (\d+) bytes", summary.stderr.replace(",", ""))
    if not found:
        raise CannotRun("Valgrind printed no summary")
    tracer.record(rig, tracer.hooked(rig, command, "--watch", "allocations"))
    report = tracer.analyze(rig, "--allocations")
    for field, theirs in (("allocations", int(found[1])), ("allocated_bytes", int(found[2]))):
        ours = report.total(field)
        yield at_most(f"`{field}` of {name}: distance from Valgrind's", abs(ours - theirs), NUMBER,
                      0, None, f"{ours:,} and {theirs:,}")


def cost_of_allocations(rig: Rig) -> Figure:
    command = rig.command("plain", "valued", "allocations", ALLOCATIONS)
    watched = tracer.hooked(rig, command, "--watch", "allocations")
    runs = rig.medians({
        "plain": partial(rig.run, command),
        "ours": partial(tracer.record, rig, watched),
        "theirs": partial(rig.run, ["heaptrack", "-o", "heap", *command]),
    })
    tracer.record(rig, watched)
    if tracer.analyze(rig, "--allocations").total("allocations") < ALLOCATIONS:
        raise CannotRun("our trace lacks allocations")
    slowdown = {name: run.wall_ns / runs["plain"].wall_ns for name, run in runs.items()}
    return at_least("a program that mostly allocates: heaptrack's slowdown ÷ ours",
                    slowdown["theirs"] / slowdown["ours"], RATIO, 2, 5,
                    f"{slowdown['theirs']:.1f}× and {slowdown['ours']:.1f}×")


def running_ns(rig: Rig, command: Command, *options: str) -> list[float]:
    """The net time of a call of `work` and the ends of its range, all without waiting."""
    tracer.record(rig, tracer.hooked(rig, command, *options))
    report = tracer.analyze(rig)
    waiting_ns = report.total("inclusive_waiting_ns", "work")
    return [(report.total(f"inclusive_{part}_ns", "work") - waiting_ns) / ROUNDS
            for part in ("net", "low", "high")]


def net_times(rig: Rig) -> Iterator[Figure]:
    """Holds the range with each kind of recording against the net time without."""
    for kind, options in (("values", ("--values", "combine")), ("strings", ("--values", "label")),
                          ("allocations", ("--watch", "allocations")),
                          ("locks", ("--watch", "locks")), ("io", ("--watch", "io"))):
        command = rig.command("plain", "valued", f"work-{kind}", ROUNDS)
        runs = rig.interleave({"with": partial(running_ns, rig, command, *options),
                               "without": partial(running_ns, rig, command)})
        net, low, high = (statistics.median(times[i] for times in runs["with"]) for i in range(3))
        without = statistics.median(times[0] for times in runs["without"])
        yield at_most(f"with {kind}: how far the range misses the net time without",
                      max(low / without, without / high, 1), RATIO, 1.05, None,
                      f"{duration(net)}, from {duration(low)} to {duration(high)}; "
                      f"{duration(without)} without")


def lock_waits_ns(rig: Rig) -> tuple[float, float]:
    """Ours, and the program's own in the same run."""
    command = rig.command("plain", "waits", "lock", WAIT_MS, WAITS)
    run = tracer.record(rig, tracer.hooked(rig, command, "--watch", "locks"))
    return tracer.analyze(rig, "--locks").total("waiting_ns") / WAITS, int(run.stdout) / WAITS


def measure(rig: Rig) -> Iterator[Figure]:
    for tool in ("uftrace", "valgrind", "heaptrack", *REAL_PROGRAMS):
        if not shutil.which(tool):
            raise CannotRun(f"{tool} is not installed")
    rig.build(["plain", "traced"], "valued", "waits")
    yield from cost_of_values(rig)
    yield speed_of_listing(rig)
    for name, command in REAL_PROGRAMS.items():
        yield from against_valgrind(rig, name, command)
    yield cost_of_allocations(rig)
    yield from net_times(rig)
    waits = [lock_waits_ns(rig) for _ in range(rig.runs)]
    yield time_error("a lock's waiting time", statistics.median(ours for ours, _ in waits),
                     statistics.median(own for _, own in waits), 5, 1)
