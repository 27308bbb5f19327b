"""The latency that the order server's client sees, under a steady open-loop load."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import latency
import tracer
from figures import RATIO, Figure, Table, duration
from latency import PER_SECOND, REQUESTS, Comparison, Contender, Server
from rig import Rig
from tracer import TIMED

MODES = ("events", "summary", "ring")
EXCLUSIONS = "exclusions.txt"
WITH_EXCLUSIONS = {"TRACE_EXCLUDE": f"@{EXCLUSIONS}", **TIMED}


@contextmanager
def traced(rig: Rig, **settings: str) -> Iterator[Server]:
    """A server whose trace must hold every request."""
    tracer.trace_path(rig).unlink(missing_ok=True)
    with latency.serving(rig, rig.command("traced", "orders-server"), **settings) as server:
        yield server
    tracer.analyze(rig).expect_calls(REQUESTS, "serve_request")


def calls_per_request(rig: Rig, **settings: str) -> float:
    with traced(rig, **settings) as server:
        rig.run(rig.command("plain", "orders-client", server.port, REQUESTS, 2 * PER_SECOND))
    return tracer.analyze(rig).total("calls") / REQUESTS


def suggest_exclusions(rig: Rig) -> str:
    """Writes the pattern file, and says what it leaves."""
    before = calls_per_request(rig, **TIMED)
    rig.run([tracer.analyzer(rig), tracer.TRACE, "--suggest-exclusions", "-o", EXCLUSIONS])
    return f"exclusions leave {calls_per_request(rig, **WITH_EXCLUSIONS):.1f} of {before:.1f} calls"


def cells(result: Comparison) -> list[str]:
    return [*(text for key in ("p50", "p99")
              for text in (duration(latency.median_ns(result.ours, key)),
                           f"{RATIO.show(result.ratio(key))} ({result.interval(key)})")),
            duration(max(each["max"] for each in result.ours))]


def measure(rig: Rig) -> Iterator[Figure | Table]:
    rig.build(["plain", "traced"], "orders-server")
    rig.build(["plain"], "orders-client")
    calls_left = suggest_exclusions(rig)

    judged = {f"`{mode}` with exclusions": partial(traced, rig, TRACE_MODE=mode, **WITH_EXCLUSIONS)
              for mode in MODES}
    contenders: dict[str, Contender] = {
        "untraced, as a control": partial(latency.untraced, rig),
        **judged,
        "`events` with every function timed": partial(traced, rig, **TIMED),
        "default settings": partial(traced, rig),
    }
    results = {name: latency.compare(rig, contender) for name, contender in contenders.items()}
    for name in judged:
        yield results[name].figure(name, 1.1, 1.03)
    yield Table([calls_left, "p50", "÷ untraced", "p99", "÷ untraced", "slowest request"],
                [[name, *cells(result)] for name, result in results.items()])
