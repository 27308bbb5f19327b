"""The latency that the order server's client sees, under a steady open-loop load."""

import re
import statistics
from collections.abc import Iterator
from functools import partial

import tracer
from figures import RATIO, Figure, Table, at_most, duration
from rig import ROOT, CannotRun, Command, Rig
from tracer import TIMED

REQUESTS = 20_000
PER_SECOND = 10_000
# A tail is far noisier than a total.
RUNS_FACTOR = 3
STATISTICS = ("p50", "p99", "p99.9", "max")
MODES = ("events", "summary", "ring")
EXCLUSIONS = "exclusions.txt"

Latencies = dict[str, float]


def load(rig: Rig, variant: str) -> Command:
    return [ROOT / "examples/orders/run.sh", *rig.command(variant, "orders-server"),
            *rig.command("plain", "orders-client", REQUESTS, PER_SECOND)]


def latencies_ns(rig: Rig, variant: str, **settings: str) -> Latencies:
    """From the first request on: what the runtime does on first meeting a function counts."""
    output = tracer.record(rig, load(rig, variant), **settings).stdout
    if variant == "traced" and settings.get("TRACE_MODE") != "ring":
        tracer.analyze(rig).expect_calls(REQUESTS, "serve_request")
    found = {name: 1e3 * float(us) for name, us in re.findall(r"(\S+) ([\d.]+) us", output)}
    if tuple(found) != STATISTICS:
        raise CannotRun(f"the client printed: {output}")
    return found


def suggest_exclusions(rig: Rig) -> str:
    """Writes the pattern file, and says what it leaves."""
    latencies_ns(rig, "traced", **TIMED)
    before = tracer.analyze(rig).total("calls")
    rig.run([rig.programs / "prefix/bin/trace-analyze", tracer.TRACE, "--suggest-exclusions",
             "-o", EXCLUSIONS])
    latencies_ns(rig, "traced", TRACE_EXCLUDE=f"@{EXCLUSIONS}", **TIMED)
    after = tracer.analyze(rig).total("calls")
    return f"{after / REQUESTS:.1f} of {before / REQUESTS:.1f} calls a request are left"


def measure(rig: Rig) -> Iterator[Figure | Table]:
    rig.build(["plain", "traced"], "orders-server")
    rig.build(["plain"], "orders-client")
    calls_left = suggest_exclusions(rig)

    untraced = partial(latencies_ns, rig, "plain")
    timed = partial(latencies_ns, rig, "traced", **TIMED)
    runs = rig.interleave({
        "untraced": untraced,
        **{f"`{mode}` with exclusions": partial(timed, TRACE_MODE=mode,
                                                TRACE_EXCLUDE=f"@{EXCLUSIONS}") for mode in MODES},
        "untraced again, to show the noise": untraced,
        "`events` with every function timed": timed,
        "default settings": partial(latencies_ns, rig, "traced"),
    }, RUNS_FACTOR * rig.runs)
    medians = {name: {key: statistics.median(run[key] for run in results) for key in STATISTICS}
               for name, results in runs.items()}

    base_ns = medians["untraced"]["p99"]
    for name in (f"`{mode}` with exclusions" for mode in MODES):
        ours_ns = medians[name]["p99"]
        yield at_most(f"order server, {name}: p99 ÷ untraced", ours_ns / base_ns, RATIO, 1.1, 1.03,
                      f"{duration(ours_ns)} against {duration(base_ns)}; {calls_left}")
    yield Table([f"{REQUESTS:,} requests, {PER_SECOND:,} a second", *STATISTICS, "worst max"],
                [[name, *(duration(medians[name][key]) for key in STATISTICS),
                  duration(max(run["max"] for run in results))] for name, results in runs.items()])
