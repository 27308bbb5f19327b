"""trace-ctl.exe run and attach under Wine, on programs that were not rebuilt."""

import re
from collections.abc import Iterator
from functools import partial

import tracer
from figures import RATIO, Figure, Unit, at_least, at_most, duration
from rig import CannotRun, Command, Rig, Run

CALLS = 20_000_000
LIBRARIES = ("msvcp140", "ucrtbase", "mshtml")
WAITING_THREADS = 1000
SHARE = Unit("{:.2f}", "%")
MILLISECONDS = Unit("{:.2f}", " ms")
NS_IN = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def control(rig: Rig, *arguments: str) -> Command:
    return ["wine", rig.programs / "windows/bin/trace-ctl.exe", *arguments]


def costs(rig: Rig, wine: dict[str, str]) -> Iterator[Figure]:
    def run(launcher: Command, variant: str, kind: str, calls: int) -> Run:
        command = [*launcher, *rig.command(variant, "patchable.exe", kind, calls)]
        done = tracer.record(rig, command, **wine, **tracer.TIMED)
        if kind == "own":
            tracer.analyze(rig).expect_calls(calls, "add")
        return done

    linked = partial(run, ["wine"], "traced-penter")
    hooked = partial(run, control(rig, "run"), "plain-mingw")
    runs = rig.medians({"linked start": partial(linked, "own", 1),
                        "linked": partial(linked, "own", CALLS),
                        "start": partial(hooked, "own", 1),
                        "timed": partial(hooked, "own", CALLS),
                        "library": partial(hooked, "library", CALLS)})
    linked_ns = (runs["linked"].wall_ns - runs["linked start"].wall_ns) / CALLS
    for kind in ("timed", "library"):
        ns = (runs[kind].wall_ns - runs["start"].wall_ns) / CALLS
        yield at_most(f"a {kind} call ÷ a call of `_penter` and `_pexit`", ns / linked_ns, RATIO,
                      1.25, 1.0, f"{duration(ns)}, {duration(linked_ns)}")


def coverage(rig: Rig, wine: dict[str, str], library: str) -> Figure:
    rig.run(control(rig, "run", "--module", library, "rundll32", f"{library},none"), **wine)
    row = tracer.analyze(rig, "--info").rows[0]
    hooked, wanted = row["hooked_functions"], row["wanted_functions"]
    return at_least(f"functions hooked in Wine's {library}.dll", 100 * hooked / wanted, SHARE, 97,
                    99.9, f"{hooked:,} of {wanted:,}")


def stop(rig: Rig, wine: dict[str, str], threads: int) -> tuple[int, float]:
    """How many functions an attach hooks, and for how many nanoseconds it stops the threads."""
    with rig.start(["wine", *rig.command("plain-mingw", "server.exe", threads)], **wine) as server:
        if not server.stdout or not server.stdout.readline():
            raise CannotRun("the server does not start")
        pid = (rig.scratch / "pid").read_text().split()[0]
        said = rig.run(control(rig, "attach", pid, "--module", "msvcrt", "--for", "1ms"), **wine)
        server.communicate("")
    found = re.search(r"in ([\d,]+) functions after a stop of ([\d.]+) (\w+)", said.stdout)
    if not found:
        raise CannotRun(f"trace-ctl said: {said.stdout}")
    return int(found[1].replace(",", "")), float(found[2]) * NS_IN[found[3]]


def stops(rig: Rig, wine: dict[str, str]) -> Iterator[Figure]:
    functions, ns = stop(rig, wine, 0)
    yield at_most("longest stop at attach, for each 1,000 functions", ns / functions / 1e3,
                  MILLISECONDS, 10, 1, f"{duration(ns)} for {functions:,}")
    yield at_most(f"the whole stop with {WAITING_THREADS:,} waiting threads",
                  stop(rig, wine, WAITING_THREADS)[1] / 1e6, MILLISECONDS)


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain-mingw", "traced-penter"], "patchable.exe")
    rig.build(["plain-mingw"], "server.exe")
    with rig.wine() as wine:
        yield from costs(rig, wine)
        for library in LIBRARIES:
            yield coverage(rig, wine, library)
        yield from stops(rig, wine)
