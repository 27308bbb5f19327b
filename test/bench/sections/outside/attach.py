"""How long trace-ctl attach stops a thread, and whether a loaded server survives 1,000 of them."""

import hashlib
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tracer
from figures import MILLISECONDS, NUMBER, Figure, at_most, duration
from rig import CannotRun, Command, Rig

CYCLES = 1000
CROWD = 11_000
REST_US = 2000

# Its one thread both loads the runtime and is held for the patches. It keeps the longest time
# between two looks at the clock, and prints that for each line of its input. The call of prctl lets
# trace-ctl attach under Yama.
WATCHER = """
import ctypes, select, sys, time
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))
longest, last = 0, time.monotonic_ns()
print(flush=True)
while True:
    is_asked = select.select([0], [], [], 0.0001)[0]
    now = time.monotonic_ns()
    longest, last = max(longest, now - last), now
    if is_asked:
        if not sys.stdin.readline():
            break
        print(longest, flush=True)
        longest = 0
"""


def control(rig: Rig, *arguments: str | int) -> str:
    run = rig.run([rig.programs / "prefix/bin/trace-ctl", *map(str, arguments)])
    if run.stderr:
        raise CannotRun(f"trace-ctl complained: {run.stderr.strip()}")
    return run.stdout


def ask(server: "subprocess.Popen[str]", line: str) -> str:
    assert server.stdin and server.stdout
    server.stdin.write(line)
    server.stdin.flush()
    return server.stdout.readline()


@contextmanager
def serving(rig: Rig, command: Command) -> Iterator["subprocess.Popen[str]"]:
    with rig.start(command) as server:
        ask(server, "")
        yield server
        _, stderr = server.communicate()
        if server.returncode != 0:
            raise CannotRun(f"the server ended with status {server.returncode}: {stderr}")


def stop_in_python(rig: Rig) -> tuple[int, int]:
    """The longest stop during a first attach, as the program saw it, and the hooked functions."""
    with serving(rig, ["/usr/bin/python3", "-c", WATCHER]) as server:
        ask(server, "\n")
        answer = control(rig, "attach", server.pid)
        stop_ns = int(ask(server, "\n"))
        control(rig, "detach", server.pid)
    functions = re.search(r"([\d,]+) functions", answer)
    assert functions
    return stop_ns, int(functions[1].replace(",", ""))


def crowd_figure(rig: Rig) -> Figure:
    with serving(rig, rig.command("attach", "waiting", CROWD)) as server:
        start_ns = time.monotonic_ns()
        stop = re.search(r"a stop of (.*?):", control(rig, "attach", server.pid))
        attach_ns = time.monotonic_ns() - start_ns
        control(rig, "detach", server.pid)
    shown = sum(row["threads"] for row in tracer.analyze(rig, "--stacks").rows
                if row["stack"] == ["connection", "await_request", "sem_wait"])
    assert stop
    return at_most(f"of {CROWD:,} waiting threads, those whose stack is missing", CROWD - shown,
                   NUMBER, 0, basis=f"attached in {duration(attach_ns)}, longest stop {stop[1]}")


def code_digest(pid: int) -> str:
    digest = hashlib.sha256()
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            if " r-xp " in line and "/" in line and "libtrace" not in line:
                start, end = (int(address, 16) for address in line.split()[0].split("-"))
                memory.seek(start)
                digest.update(memory.read(end - start))
    return digest.hexdigest()


def resident_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])


def cycles_figure(rig: Rig) -> Figure:
    """The server checks its own results, errno and system calls, and ends if one is wrong."""
    faults, resident = 0, []
    rig.time_limit_s = 3600
    start_ns = time.monotonic_ns()
    with serving(rig, rig.command("attach", "loaded", REST_US)) as server:
        digest = code_digest(server.pid)
        for cycle in range(CYCLES):
            control(rig, "attach", server.pid, *(["--no-library-calls"] if cycle % 2 else []))
            ask(server, f"{cycle + 1}\n")
            control(rig, "detach", server.pid)
            steps = tracer.analyze(rig).total("calls", "step")
            faults += steps != cycle + 1 or code_digest(server.pid) != digest
            resident.append(resident_kib(server.pid))
    cycle_ns = (time.monotonic_ns() - start_ns) / CYCLES
    return at_most(f"faults in {CYCLES:,} cycles on a loaded, threaded server", faults, NUMBER, 0,
                   basis=f"{duration(cycle_ns)} a cycle; its own memory went from "
                         f"{resident[9]} KiB to {resident[-1]} KiB")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["attach"], "waiting", "loaded")
    stops_ns, functions = zip(*(stop_in_python(rig) for _ in range(rig.runs)))
    stop_ns = statistics.median(stops_ns)
    yield at_most("longest stop of a thread at attach, for each 1,000 functions",
                  stop_ns / 1e6 / (functions[0] / 1000), MILLISECONDS, 10, 1,
                  f"{duration(stop_ns)} for {functions[0]:,} functions of python3")
    yield crowd_figure(rig)
    yield cycles_figure(rig)
