"""Sampling from outside, without privileges, beside `perf record --call-graph dwarf`."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import latency
from figures import PERCENT, POINTS, RATIO, Figure, Unit, at_least, at_most, duration
from rig import ROOT, CannotRun, Command, Rig, failure

SHARE = Unit("{:.2f}", "%")
SIZE = Unit("{:.1f}", " B")
CROWD = 11_000
# A turn takes about 30 ms.
SORTING_ROUNDS = 30
TURNS = 30
# As long as `sample` runs by default. Chance then gives a share about half a point.
CYCLE_MS = 10_000
CYCLE_OF_1_MS = (250, ["first", "first", "second", "asleep"])
SAMPLES = "samples.trc"
PERF: Command = ["perf", "record", "-q", "-N", "-F", "1000", "--call-graph", "dwarf",
                 "-o", "perf.data"]
# Root without its capabilities has the rights of any other user.
UNPRIVILEGED: Command = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []

PYTHON = """
import json, re, zlib
for turn in range(150):
    text = json.dumps([{"id": i, "name": f"item {i}", "tags": [i, str(i)]} for i in range(3000)])
    sorted(json.loads(text), key=lambda item: item["name"])
    re.findall(r"item (\\d+)", text), zlib.compress(text.encode())
"""
SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 400000)
    select i, hex(i * 2654435761 % 1000003) as name from n;
create index by_name on t(name);
select count(*), sum(a.i) from t a join t b on a.name = b.name group by a.i % 3;
"""
NGINX = """
daemon off; master_process off; user root; pid nginx.pid; error_log stderr; events {}
http { access_log off; keepalive_requests 1000000; gzip on; gzip_min_length 1; gzip_types *;
       client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
       scgi_temp_path .; server { listen unix:nginx.sock; root .; } }
"""


@dataclass(frozen=True)
class Way:
    """One of our two ways to sample."""

    name: str
    command: Command
    slowdown_limit: float
    slowdown_aim: float

    def taken(self, stderr: str) -> int:
        said = re.search(r"took ([\d,]+) sample.*, (with .*?)(;|$)", stderr, re.MULTILINE)
        if not said or not said[2].endswith(self.name):
            raise CannotRun(f"it did not sample {self.name}: {stderr}")
        return int(said[1].replace(",", ""))


def ways(rig: Rig) -> list[Way]:
    sample: Command = [rig.programs / "prefix/bin/trace-ctl", "sample", "-o", SAMPLES]
    return [Way("with perf events", [*UNPRIVILEGED, *sample], 3, 1),
            Way("without perf events",
                [*UNPRIVILEGED, *rig.command("sampling", "forbid", "perf"), *sample], 6, 3)]


def rows(rig: Rig, *options: str) -> Any:
    analyzer = rig.programs / "prefix/bin/trace-analyze"
    return json.loads(rig.run([analyzer, SAMPLES, "--format", "json", *options]).stdout)["rows"]


def first_line(process: "subprocess.Popen[str]", command: Command) -> str:
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        raise failure(command, process.wait(), process.communicate()[1])
    return line


def run_command(rig: Rig, command: Command, sampler: Command) -> str:
    return rig.run([*sampler, "--", *command]).stderr


def run_nginx(rig: Rig, sampler: Command) -> str:
    (rig.scratch / "nginx.conf").write_text(NGINX)
    shutil.copy(ROOT / "README.md", rig.scratch / "page.txt")
    command: Command = [*sampler, "--", "/usr/sbin/nginx", "-e", "stderr", "-p", rig.scratch,
                        "-c", "nginx.conf"]
    folder = os.open(rig.scratch, os.O_RDONLY)
    with rig.start(command) as process, socket.socket(socket.AF_UNIX) as client:
        while client.connect_ex(f"/proc/self/fd/{folder}/nginx.sock") != 0:
            if process.poll() is not None:
                raise failure(command, process.wait(), process.communicate()[1])
            time.sleep(0.01)
        os.close(folder)
        for _ in range(6000):
            client.sendall(b"GET /page.txt HTTP/1.1\r\nHost: a\r\nAccept-Encoding: gzip\r\n\r\n")
            answer = b""
            while not answer.endswith(b"\r\n0\r\n\r\n"):
                answer += client.recv(65536)
        os.kill(int((rig.scratch / "nginx.pid").read_text()), signal.SIGTERM)
        return process.communicate()[1]


def whole_share(rig: Rig) -> float:
    """Of the running time, since waiting is easy."""
    running_ns = {row["kind"]: 0 for row in rows(rig)} | {"missing-frames": 0}
    for root in rows(rig, "--by-path", "--depth", "1"):
        running_ns[root["kind"]] += root["inclusive_ns"] - root["inclusive_waiting_ns"]
    return 100 * (1 - running_ns["missing-frames"] / sum(running_ns.values()))


def stacks_and_size(rig: Rig, name: str, run: Callable[[Command], str]) -> Iterator[Figure]:
    run(PERF)
    listing = rig.run(["perf", "script", "--no-inline", "-F", "ip,sym", "-i", "perf.data"]).stdout
    stacks = [stack for stack in listing.split("\n\n") if stack.strip()]
    whole = sum(bool(re.search("libc_start|_dl_start|start_thread", stack)) for stack in stacks)
    perf_bytes = (rig.scratch / "perf.data").stat().st_size / len(stacks)
    for way in ways(rig):
        count = way.taken(run(way.command))
        yield at_least(f"{name}, {way.name}: whole stacks", whole_share(rig), SHARE, 99, 99.9,
                       f"{count:,} samples; perf {whole / len(stacks):.1%}")
        yield at_most(f"{name}, {way.name}: file size a sample",
                      (rig.scratch / SAMPLES).stat().st_size / count, SIZE, 40, 15,
                      f"perf {perf_bytes:,.0f} B")


def real_programs(rig: Rig) -> Iterator[Figure]:
    yield from stacks_and_size(
        rig, "python3", partial(run_command, rig, ["/usr/bin/python3", "-c", PYTHON]))
    yield from stacks_and_size(
        rig, "sqlite3", partial(run_command, rig, ["/usr/bin/sqlite3", ":memory:", SQL]))
    yield from stacks_and_size(rig, "nginx", partial(run_nginx, rig))


def sorting_turns(rig: Rig, sampler: Command) -> latency.Comparison:
    """Two sorters take short turns, since the host's speed varies far more than a few percent."""
    plain = rig.command("plain", "sorter", SORTING_ROUNDS, 1, 0, TURNS)
    result = latency.Comparison([], [])
    for _ in range(rig.runs):
        with rig.start([*sampler, *plain]) as ours, rig.start(plain) as base:
            first_line(ours, sampler)
            first_line(base, plain)
            for _ in range(TURNS):
                for process, turns in (ours, result.ours), (base, result.untraced):
                    print(file=process.stdin, flush=True)
                    turns.append({"time": float(first_line(process, plain))})
            ours.communicate()
    return result


def slowdown(rig: Rig) -> Iterator[Figure]:
    perf = 100 * (sorting_turns(rig, [*PERF, "--"]).ratio("time") - 1)
    for way in ways(rig):
        turns = sorting_turns(rig, [*way.command, "--"])
        yield at_most(f"slowdown of a busy thread, {way.name}", 100 * (turns.ratio("time") - 1),
                      PERCENT, way.slowdown_limit, way.slowdown_aim,
                      f"{turns.interval('time')} times; perf {perf:+.1f}%")


def share_errors(rig: Rig, way: Way, step_us: int, phases: list[str]) -> tuple[float, float]:
    """The greatest error of a phase's share, and that of the share of waiting, in points."""
    command = rig.command("sampling", "cycle", CYCLE_MS, step_us, *phases)
    lines = rig.run([*way.command, "--", *command]).stdout.splitlines()
    own_ns = {name: int(ns) for name, ns in map(str.split, lines)}
    all_ns = sum(own_ns.values()) - own_ns["waiting"]
    found = {row["function"]: row for row in rows(rig)}
    main = found["main"]

    def error(ns: int, phase: str) -> float:
        return float(100 * abs(ns / main["inclusive_ns"] - own_ns[phase] / all_ns))

    return (max(error(found.get(phase, {}).get("inclusive_ns", 0), phase) for phase in phases),
            error(main["inclusive_waiting_ns"], "waiting"))


def shares(rig: Rig) -> Iterator[Figure]:
    cycles = {"phases of 25 ms": (25_000, ["first", "second", "kernel", "asleep"]),
              "a cycle of 1 ms": CYCLE_OF_1_MS,
              "system calls in a cycle of 30 µs": (10, ["calls", "first", "kernel"])}
    for name, (step_us, phases) in cycles.items():
        for way in ways(rig):
            for what, error in zip(("a phase's share", "the share of waiting"),
                                   share_errors(rig, way, step_us, phases)):
                yield at_most(f"{name}, {way.name}: error of {what}", error, POINTS, 2, 1,
                              "perf shows no waiting")


def crowded_shares(rig: Rig) -> Iterator[Figure]:
    """The program's clock does not tell how long it was preempted, so only phases are compared."""
    busy = rig.command("plain", "sorter", 10**9, len(os.sched_getaffinity(0)), 0)
    for way in ways(rig):
        # One shell starts both, since the scheduler shares processors among sessions first.
        beside = replace(way, command=[
            "sh", "-c", f'{shlex.join(map(str, busy))} >/dev/null & "$@"; kill $!', "sh",
            *way.command])
        yield at_most(f"a cycle of 1 ms with no idle processor, {way.name}: error of a phase's "
                      "share", share_errors(rig, beside, *CYCLE_OF_1_MS)[0], POINTS, 2, 1)


@contextmanager
def sampled_server(rig: Rig, sampler: Command) -> Iterator[latency.Server]:
    with latency.serving(rig, [*UNPRIVILEGED, *rig.command("plain", "orders-server")]) as server:
        with rig.start([*sampler, str(server.pid)]) as process:
            time.sleep(0.3)
            yield server
            if process.poll() is not None:
                raise failure(sampler, process.returncode, process.communicate()[1])
            process.send_signal(signal.SIGINT)
            process.communicate()


def order_server(rig: Rig) -> Iterator[Figure]:
    for way in ways(rig):
        sampled = partial(sampled_server, rig, [*way.command, "--for", "100s"])
        yield latency.compare(rig, sampled).figure(f"sampled {way.name}", 1.10, 1.02)
    yield latency.compare(rig, partial(sampled_server, rig, [*PERF, "-p"])).figure("under perf")
    yield latency.compare(rig, partial(latency.untraced, rig)).figure("left alone, as a control")


def steady_cpu_share(rig: Rig, sampler: Command) -> tuple[float, str]:
    """Of the process that samples, between its start and its report. Also gives its stderr."""
    with rig.start([*sampler, "--for", "5s"]) as process:
        time.sleep(2)
        child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()

        def used_ns() -> int:
            return sum(int(path.read_text().split()[0])
                       for path in Path(f"/proc/{child}/task").glob("*/schedstat"))

        start_ns, before_ns = time.monotonic_ns(), used_ns()
        time.sleep(2.5)
        share = 100 * (used_ns() - before_ns) / (time.monotonic_ns() - start_ns)
        stderr = process.communicate()[1]
    if process.returncode != 0:
        raise failure(sampler, process.returncode, stderr)
    return share, stderr


def crowd(rig: Rig) -> Iterator[Figure]:
    command: Command = [*UNPRIVILEGED, *rig.command("plain", "sorter", 10**9, 2, CROWD)]
    with rig.start(command) as process:
        first_line(process, command)
        for way in ways(rig):
            share, stderr = steady_cpu_share(rig, [*way.command, str(process.pid)])
            threads = rows(rig, "--by-thread")
            if len(threads) != CROWD + 2:
                raise CannotRun(f"the profile has {len(threads)} threads")
            yield at_most(f"{CROWD:,} waiting threads and 2 busy, {way.name}: the sampler's CPU",
                          share, SHARE, 25, 5,
                          f"{way.taken(stderr) / 5 / 2:.0f} samples a second of each busy one")


def time_to_report(rig: Rig) -> Iterator[Figure]:
    source = ROOT / "test/bench/workloads/containers.cc"
    programs: dict[str, Command] = {
        "Clang": ["clang++", "-std=c++17", "-O2", "-c", source],
        "nlohmann JSON, with DWARF": rig.command("plain", "json", 1500, 1),
    }
    for name, program in programs.items():
        command: Command = ["--", "sh", "-c", '"$@" >/dev/null; date +%s%N >end', "sh", *program]
        rig.run([*PERF, *command])
        report = ["perf", "report", "--stdio", "-i", "perf.data"]
        perf_ns, bare_ns = rig.run(report).wall_ns, rig.run([*report, "--no-inline"]).wall_ns
        rig.run([*ways(rig)[0].command[:-2], *command])
        ours_ns = time.time_ns() - int((rig.scratch / "end").read_text())
        yield at_most(f"{name}: from the last sample to the report ÷ `perf report`",
                      ours_ns / perf_ns, RATIO, 1, 0.1,
                      f"{duration(ours_ns)} against {duration(perf_ns)}, or "
                      f"{duration(bare_ns)} without inlined frames")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["sampling"], "cycle", "forbid")
    rig.build(["plain"], "sorter", "json", "orders-server", "orders-client")
    for part in (real_programs, slowdown, shares, crowded_shares, order_server, crowd,
                 time_to_report):
        yield from part(rig)
