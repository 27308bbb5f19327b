"""Programs that were not rebuilt, under trace-ctl run, beside uftrace -P."""

import re
import shutil
import statistics
from collections.abc import Iterator
from functools import partial

import tracer
import uftrace
from figures import RATIO, Bound, Figure, Unit, at_least, at_most, duration
from rig import CannotRun, Command, Rig, Run

CALLS = 8_000_000
# Both jobs consist of tiny functions, and SQLite's often end in tail jumps.
PYTHON_JOB = "import json\nfor i in range(60000): json.loads(json.dumps({'a': [i, str(i)]}))"
SQL_JOB = ("with recursive c(x) as (select 1 union all select x + 1 from c where x < 200000) "
           "select sum(length(hex(x))) from c")
SHARE = Unit("{:.2f}", "%")
SECONDS = Unit("{:.2f}", " s")


def compiler_proper(rig: Rig) -> Command:
    return [rig.run(["g++", "-print-prog-name=cc1plus"]).stdout.strip(), "-quiet", "-o", "out.s"]


def hooked_and_wanted(rig: Rig, command: Command, *options: str) -> tuple[int, int]:
    if not shutil.which(command[0]):
        raise CannotRun(f"{command[0]} is not installed")
    tracer.trace_path(rig).unlink(missing_ok=True)
    rig.run(tracer.hooked(rig, command, *options))
    row = tracer.analyze(rig, "--info").rows[0]
    return row["hooked_functions"], row["wanted_functions"]


def patched_by_uftrace(rig: Rig, command: Command) -> str:
    try:
        run = rig.run(["uftrace", "record", "-P", ".", "-v", "--no-libcall", "-d",
                       uftrace.data_path(rig), *command])
    except CannotRun:
        return "uftrace fails"
    finally:
        uftrace.discard(rig)
    found = re.search(r"patched: *(\d+)", run.stderr)
    return f"uftrace patches {int(found[1]) if found else 0:,}"


def coverage(rig: Rig) -> Iterator[Figure]:
    programs: dict[str, tuple[Command, list[str]]] = {
        "python3": (["/usr/bin/python3", "-c", "pass"], []),
        "sqlite3": (["/usr/bin/sqlite3", ":memory:", "select 1"], ["--module", "libsqlite3"]),
        "nginx": (["/usr/sbin/nginx", "-v"], []),
        "git": (["/usr/bin/git", "--version"], []),
        "cc1plus": (compiler_proper(rig), []),
    }
    for name, (command, options) in programs.items():
        hooked, wanted = hooked_and_wanted(rig, command, *options)
        yield at_least(f"functions hooked in Debian's {name}", 100 * hooked / wanted, SHARE, 97,
                       99.9, f"{hooked:,} of {wanted:,}; {patched_by_uftrace(rig, command)}")


def start(rig: Rig) -> Figure:
    command = compiler_proper(rig)
    functions = hooked_and_wanted(rig, command)[1]
    runs = rig.medians({"plain": partial(rig.run, command),
                        "ours": partial(tracer.record, rig, tracer.hooked(rig, command))})
    added_ns = runs["ours"].wall_ns - runs["plain"].wall_ns
    return at_most("start of a program with 50,000 functions", added_ns * 50_000 / functions / 1e9,
                   SECONDS, 1, 0.2, f"{duration(added_ns)} for the {functions:,} of cc1plus")


def ours(rig: Rig, command: Command, function: str) -> Run:
    run = tracer.record(rig, command, **tracer.TIMED)
    tracer.analyze(rig).expect_calls(CALLS, function)
    return run


def theirs(rig: Rig, command: Command, *options: str) -> Run:
    run = rig.run(["uftrace", "record", "--no-event", *options, "-d", uftrace.data_path(rig),
                   *command])
    calls = uftrace.event_bytes(rig) // uftrace.BYTES_PER_CALL
    uftrace.discard(rig)
    if calls < CALLS:
        raise uftrace.LostCalls(f"uftrace recorded {calls} of {CALLS} calls")
    return run


def costs(rig: Rig) -> Iterator[Figure]:
    own = rig.command("plain", "patchable", "own", CALLS)
    library = rig.command("plain", "patchable", "library", CALLS)
    runs = rig.medians({
        "plain": partial(rig.run, own),
        "fast": partial(ours, rig, rig.command("traced-fentry", "patchable", "own", CALLS), "add"),
        "timed": partial(ours, rig, tracer.hooked(rig, own), "add"),
        "library": partial(ours, rig, tracer.hooked(rig, library), "strlen"),
        "their timed": partial(theirs, rig, own, "-P", ".", "--no-libcall"),
        "their library": partial(theirs, rig, library, "--force"),
    })
    ns = {name: (run.wall_ns - runs["plain"].wall_ns) / CALLS for name, run in runs.items()}
    yield at_most("a timed call ÷ the same under `trace-gcc-fast`", ns["timed"] / ns["fast"], RATIO,
                  1.25, 1.0, f"{duration(ns['timed'])}, {duration(ns['fast'])}")
    for kind in ("timed", "library"):
        yield at_least(f"a {kind} call: uftrace ÷ ours", ns[f"their {kind}"] / ns[kind], RATIO, 3.5,
                       6, f"{duration(ns[f'their {kind}'])}, {duration(ns[kind])}")


def total_range(rig: Rig, name: str, command: Command, *options: str) -> Figure:
    def reported(field: str) -> float:
        tracer.record(rig, tracer.hooked(rig, command, *options))
        return float(tracer.analyze(rig, "--info").rows[0][field])

    runs = rig.interleave({"plain": lambda: rig.run(command).wall_ns,
                           "low": lambda: reported("inclusive_low_ns"),
                           "high": lambda: reported("inclusive_high_ns")})
    plain_ns, low_ns, high_ns = (statistics.median(times) for times in runs.values())
    return Figure(f"{name}: the range of the total", f"{duration(low_ns)} to {duration(high_ns)}",
                  Bound("holds the plain time", low_ns <= plain_ns <= high_ns), None,
                  f"plain {duration(plain_ns)}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "traced-fentry"], "patchable")
    yield from costs(rig)
    yield start(rig)
    yield from coverage(rig)
    yield total_range(rig, "python3", ["/usr/bin/python3", "-c", PYTHON_JOB])
    yield total_range(rig, "sqlite3", ["/usr/bin/sqlite3", ":memory:", SQL_JOB], "--module",
                      "libsqlite3")
