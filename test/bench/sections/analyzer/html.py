"""The size of the HTML report, and how soon Chromium shows it."""

import json
import statistics
from collections.abc import Iterator

import tracer
from figures import Figure, Unit, at_most, millions
from rig import ROOT, Rig
from tracer import TIMED

MEGABYTES = Unit("{:.2f}", " MB")
SECONDS = Unit("{:.2f}", " s")


def report_figures(rig: Rig, name: str) -> Iterator[Figure]:
    analyzer = rig.programs / "prefix/bin/trace-analyze"
    top = rig.run([analyzer, "--by-path", "--top", "1", "--format", "json"])
    paths = 1 + json.loads(top.stdout)["omitted_rows"]
    report = rig.scratch / "report.html"
    writing = rig.run([analyzer, "-o", report])
    yield at_most(f"{name}: size of the report", report.stat().st_size / 1e6, MEGABYTES, 5,
                  basis=f"{paths:,} paths")
    yield at_most(f"{name}: writing it", writing.wall_ns / 1e9, SECONDS,
                  basis=f"{millions(tracer.analyze(rig).total('calls'))} calls")

    visits = [rig.run(["node", ROOT / "test/consumers/html/stopwatch.js", report]).stdout.split()
              for _ in range(rig.runs)]
    opening, turning = (statistics.median(map(float, times)) / 1e3 for times in zip(*visits))
    yield at_most(f"{name}: opening it until all views are painted", opening, SECONDS, 2,
                  basis="headless Chromium, 1920 × 1080")
    yield at_most(f"{name}: switching to bottom-up", turning, SECONDS)


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["traced"], "duktape")
    rig.build(["html"], "traces")
    tracer.record(rig, rig.command("traced", "duktape"), **TIMED)
    yield from report_figures(rig, "duktape")
    # No workload has 400,000 paths. This built trace has more, with random names and times.
    rig.run(rig.command("html", "traces", "forest", tracer.TRACE))
    yield from report_figures(rig, "random tree")
