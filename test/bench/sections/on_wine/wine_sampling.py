"""Sampling Windows programs of both widths under Wine, whose calls cost far more than Windows'."""

import json
import os
import re
import resource
import statistics
from collections.abc import Iterator
from typing import Any

from figures import POINTS, RATIO, Figure, Unit, at_least, at_most
from rig import CannotRun, Command, Rig, Run
from sections.outside.sampling import first_line

SHARE = Unit("{:.2f}", "%")
WIDTHS = {"x86_64": "64-bit", "i686": "32-bit"}
SAMPLES = "samples.trc"
FEW = 16
# Wine takes four descriptors for each thread.
CROWD = min(11_000, resource.getrlimit(resource.RLIMIT_NOFILE)[1] // 5)


class Wine:
    def __init__(self, rig: Rig, settings: dict[str, str]) -> None:
        self.rig = rig
        self.settings = settings
        self.loader = rig.programs.parent / "wow64/bin/wine"

    def sample(self, *arguments: Any) -> Run:
        tool = self.rig.command("sampled-tools", "trace-ctl.exe", "sample", "-o", SAMPLES)
        return self.rig.run([self.loader, *tool, *map(str, arguments)], **self.settings)

    def rows(self, *options: str) -> Any:
        analyzer = self.rig.programs / "prefix/bin/trace-analyze"
        report = self.rig.run([analyzer, SAMPLES, "--format", "json", *options]).stdout
        return json.loads(report)["rows"]


def stacks_taken(run: Run) -> tuple[int, int]:
    """How many there were, and how many of them could not be finished."""
    said = re.search(r"took ([\d,]+) sample[^;\n]*(; ([\d,]+) of the stacks)?", run.stderr)
    if not said:
        raise CannotRun(f"sample does not say what it took: {run.stderr}")
    return int(said[1].replace(",", "")), int((said[3] or "0").replace(",", ""))


def whole_stacks(wine: Wine, processor: str) -> Figure:
    command = wine.rig.command(f"sampled-{processor}", "duktape.exe", 1000, 50)
    count, cut = stacks_taken(wine.sample("--", *command))
    return at_least(f"Duktape, {WIDTHS[processor]}: whole stacks", 100 * (1 - cut / count), SHARE,
                    99, 99.9, f"{count:,} samples")


def share_errors(wine: Wine, program: str, stdout: str) -> Iterator[Figure]:
    time_ns = {row["function"]: row["inclusive_ns"] for row in wine.rows()}
    for name, function, share in zip(("a phase", "waiting"), ("heavy", "rest"),
                                     stdout.split()[-2:]):
        error = 100 * abs(time_ns[function] / time_ns["cycle"] - float(share))
        yield at_most(f"share of {name}, {program}: error", error, POINTS, 2, 1,
                      f"{float(share):.1%} by its own clock")


def shares(wine: Wine, processor: str) -> Iterator[Figure]:
    run = wine.sample("--", *wine.rig.command(f"sampled-{processor}", "cycle.exe", 5000))
    yield from share_errors(wine, WIDTHS[processor], run.stdout)


def shares_apart(rig: Rig) -> Iterator[Figure]:
    """Wine's server answers late whenever it waits for the program's processor."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        with rig.wine() as settings:
            wine = Wine(rig, settings)
            for processor, width in WIDTHS.items():
                command: Command = ["taskset", "-c", str(min(allowed)), wine.loader,
                                    *rig.command(f"sampled-{processor}", "cycle.exe", 5000)]
                with rig.start(command, **settings) as process:
                    wine.sample(first_line(process, command).strip())
                    stdout = process.communicate()[0]
                yield from share_errors(wine, f"{width}, on a processor of its own", stdout)
    finally:
        os.sched_setaffinity(0, allowed)


def cost_of_a_second(wine: Wine, threads: int) -> tuple[float, float]:
    """The sampler's CPU time and its samples, without what it takes to start and to end."""
    command: Command = [wine.loader, *wine.rig.command("sampled-x86_64", "cycle.exe", 180_000,
                                                       threads)]
    with wine.rig.start(command, **wine.settings) as process:
        pid = first_line(process, command).strip()
        pairs = [(wine.sample(pid, "--for", "1s"), wine.sample(pid, "--for", "11s"))
                 for _ in range(min(wine.rig.runs, 3))]
    return (statistics.median(b.cpu_ns - a.cpu_ns for a, b in pairs) / 10,
            statistics.median(stacks_taken(b)[0] - stacks_taken(a)[0] for a, b in pairs) / 10)


def crowd(wine: Wine) -> Figure:
    (few_ns, few_rate), (many_ns, many_rate) = (cost_of_a_second(wine, n) for n in (FEW, CROWD))
    if min(few_ns, many_ns) <= 0:
        raise CannotRun("the machine is too busy to tell sampling from its start")
    return at_most(f"the sampler's CPU with {CROWD:,} waiting threads ÷ with {FEW}",
                   many_ns / few_ns, RATIO, 1.5, 1.1,
                   f"{many_ns / 1e9:.1%} of a core for {many_rate:.0f} stacks a second, against "
                   f"{few_ns / 1e9:.1%} for {few_rate:.0f}")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build([f"sampled-{processor}" for processor in WIDTHS], "duktape.exe", "cycle.exe")
    with rig.wine() as settings:
        wine = Wine(rig, settings)
        for processor in WIDTHS:
            yield whole_stacks(wine, processor)
            yield from shares(wine, processor)
        yield crowd(wine)
    yield from shares_apart(rig)
