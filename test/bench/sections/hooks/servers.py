"""What the bounded and the paused modes cost on Duktape, and how much they hold."""

import json
from collections.abc import Iterator
from functools import partial

import tracer
from figures import MILLIONS, RATIO, Figure, at_least, at_most, duration, mebibytes
from rig import CannotRun, Rig, Run
from tracer import TIMED, WAYS

ROUNDS = 40
ERRORS = 50
MODES: dict[str, dict[str, str]] = {"summary": {}, "ring": {"TRACE_RING_SIZE": "256M"}}


def wall_ratio(name: str, ours: Run, base: Run, limit: float, aim: float) -> Figure:
    return at_most(name, ours.wall_ns / base.wall_ns, RATIO, limit, aim,
                   f"{duration(ours.wall_ns)} against {duration(base.wall_ns)}; "
                   f"CPU {ours.cpu_ns / base.cpu_ns:.2f}×")


def measure_times(rig: Rig) -> Iterator[Figure]:
    traced = rig.command("traced", "duktape", ROUNDS)
    whole = partial(tracer.record_all, rig, traced, rig.true_calls("duktape", ROUNDS))
    bounded = {f"`{mode}`, {name}": partial(whole, TRACE_MODE=mode, **MODES[mode], **settings)
               for mode in MODES for name, settings in WAYS.items()}
    runs = rig.medians({
        "plain": partial(rig.run, rig.command("plain", "duktape", ROUNDS)),
        "floor": partial(rig.run, rig.command("floor", "duktape", ROUNDS)),
        **bounded,
        "paused": partial(tracer.record, rig, traced, TRACE_PAUSED="1"),
        "dormant": partial(tracer.record, rig, traced, TRACE_PAUSED="dormant")})
    for name in bounded:
        yield wall_ratio(f"{name}: wall time ÷ floor", runs[name], runs["floor"], 1.4, 1.1)
    summary, floor = runs["`summary`, timed"], runs["floor"]
    yield at_most("`summary`, timed: CPU time ÷ floor", summary.cpu_ns / floor.cpu_ns, RATIO, 1.5,
                  1.2, f"{duration(summary.cpu_ns)} against {duration(floor.cpu_ns)}")
    yield wall_ratio("paused: wall time ÷ floor", runs["paused"], runs["floor"], 0.55, 0.35)
    yield wall_ratio("dormant: wall time ÷ untraced", runs["dormant"], runs["plain"], 2, 1.5)


def summarize(rig: Rig, repeats: int) -> tuple[float, float, float]:
    """The file's size, the memory, and the size once the analyzer has packed the file."""
    # More rounds would find new paths, and the same job over again does not.
    arguments = (ROUNDS, ERRORS, 1, repeats)
    run = tracer.record_all(rig, rig.command("traced", "duktape", *arguments),
                            rig.true_calls("duktape", *arguments), TRACE_MODE="summary", **TIMED)
    packed = rig.scratch / "packed.trc"
    rig.run([tracer.analyzer(rig), tracer.TRACE, "--format", "summary", "-o", packed])
    return tracer.trace_path(rig).stat().st_size, run.peak_bytes, packed.stat().st_size


def measure_growth(rig: Rig) -> Iterator[Figure]:
    short, long = summarize(rig, 1), summarize(rig, 10)
    names = ("file", "memory", "file after `--format summary`")
    for name, before, after, is_judged in zip(names, short, long, (True, True, False)):
        yield at_most(f"`summary`: {name} at 10× the run", after / before, RATIO,
                      1.2 if is_judged else None, 1 if is_judged else None,
                      f"{mebibytes(after)} against {mebibytes(before)}")


def measure_history(rig: Rig) -> Figure:
    tracer.record(rig, rig.command("traced", "duktape", 5 * ROUNDS), TRACE_MODE="ring", **TIMED)
    report = json.loads(rig.run([tracer.analyzer(rig), tracer.TRACE, "--format", "json"]).stdout)
    if not report["lost_events"]:
        raise CannotRun("the run was too short to fill the ring")
    calls = sum(row["calls"] for row in report["rows"])
    return at_least("history in a 64 MiB ring", calls / 1e6, MILLIONS, 50, 150,
                    f"a file of {mebibytes(tracer.trace_path(rig).stat().st_size)}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "floor", "counted", "traced"], "duktape")
    yield from measure_times(rig)
    yield from measure_growth(rig)
    yield measure_history(rig)
