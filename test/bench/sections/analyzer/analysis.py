"""The size of a trace, and the time and memory that the analyzer needs to read it."""

import os
import statistics
from collections.abc import Iterator
from functools import partial

import tracer
import uftrace
from figures import BYTES, RATIO, Figure, at_least, at_most, duration, mebibytes, millions
from rig import Rig, Run
from tracer import TIMED, WAYS


def file_size(rig: Rig, name: str, **settings: str) -> Figure:
    calls = rig.true_calls("duktape")
    sizes = []
    for _ in range(rig.runs):
        tracer.record_all(rig, rig.command("traced", "duktape"), calls, **settings)
        sizes.append(tracer.trace_path(rig).stat().st_size)
    size_bytes = statistics.median(sizes)
    return at_most(f"{name}: file size a call", size_bytes / calls, BYTES, 0.35, 0.2,
                   f"{mebibytes(size_bytes)}, {millions(calls)} calls")


def read_all(rig: Rig, view: str, trace: str, calls: int) -> Run:
    report = tracer.analyze(rig, view, trace)
    report.expect_calls(calls)
    return report.run


def speed(rig: Rig) -> Iterator[Figure]:
    arguments = (10, 0)
    calls = rig.true_calls("duktape", *arguments)
    for name, settings in WAYS.items():
        tracer.record(rig, rig.command("traced", "duktape", *arguments), **settings)
        tracer.trace_path(rig).replace(rig.scratch / f"{name}.trc")
    uftrace.record_all(rig, rig.command("unlinked", "duktape", *arguments), calls)
    # Both read from the page cache, with no write-back going on.
    for file in uftrace.data_path(rig).iterdir():
        with file.open() as stream:
            os.fsync(stream)
    runs = rig.medians({**{name: partial(read_all, rig, "--by-function", f"{name}.trc", calls)
                           for name in WAYS},
                        "uftrace": partial(uftrace.report_all, rig, calls)})
    uftrace.discard(rig)
    for name in WAYS:
        ours, theirs = (calls / runs[each].wall_ns * 1e9 for each in (name, "uftrace"))
        yield at_least(f"duktape, {name}: `--by-function` speed ÷ `uftrace report`", ours / theirs,
                       RATIO, 70, 150, f"{millions(ours)} calls/s, uftrace {millions(theirs)}")


def single_calls(rig: Rig, name: str, **settings: str) -> Iterator[Figure]:
    """What the reports that look at single calls take beyond the plain one."""
    bounds = {"-o out.html": (3, 2), "--percentiles": (2, 1.3),
              "--slowest duk_js_execute_bytecode": (None, None), "-o out.pftrace": (None, None)}
    tracer.record(rig, rig.command("traced", "duktape"), **settings)
    runs = rig.medians({options: partial(rig.run, [tracer.analyzer(rig), *options.split()])
                        for options in ("--by-function", *bounds)})
    plain = runs.pop("--by-function")
    for options, run in runs.items():
        yield at_most(f"duktape, {name}: `{options}` ÷ `--by-function`",
                      run.wall_ns / plain.wall_ns, RATIO, *bounds[options],
                      f"{duration(run.wall_ns)} against {duration(plain.wall_ns)}, on "
                      f"{run.cpu_ns / run.wall_ns:.1f} cores, in {mebibytes(run.peak_bytes)}")


def memory_growth(rig: Rig, view: str, workload: str, rounds: int, *others: int) -> Figure:
    contenders = {}
    for trace, size in (("small.trc", rounds), ("large.trc", 10 * rounds)):
        tracer.record(rig, rig.command("traced", workload, size, *others), **TIMED)
        tracer.trace_path(rig).replace(rig.scratch / trace)
        contenders[trace] = partial(read_all, rig, view, trace,
                                    rig.true_calls(workload, size, *others))
    small, large = (run.peak_bytes for run in rig.medians(contenders).values())
    return at_most(f"{workload}: `{view}` memory at 10× the events", large / small, RATIO, 1.2, 1.0,
                   f"{mebibytes(large)} against {mebibytes(small)}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["counted", "traced", "unlinked"], "duktape", "json")
    for name, settings in WAYS.items():
        yield file_size(rig, f"duktape, {name}", **settings)
    yield from speed(rig)
    for name, settings in WAYS.items():
        yield from single_calls(rig, name, **settings)
    yield memory_growth(rig, "--by-function", "duktape", 10)
    # Duktape's sort keeps finding new paths, while every round of this one takes the same.
    yield memory_growth(rig, "--by-path", "json", 4, 1)
