"""How often the gate fails an unchanged program, and catches a changed one, on a loaded machine."""

import json
import os
import shutil
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from figures import NUMBER, Figure, at_least, at_most
from rig import CannotRun, Command, Rig, failure

COMPARISONS = 100
RUNS_A_SIDE = 5
SLEEPS_MS = (5, 30)
MOST_PROCESSORS = 4
TIME_RULE = "inclusive>+10%"
CALLS_RULE = "calls>+0%"

# Bursts of arithmetic and of copying, with pauses, so that the load differs from run to run.
LOAD = """
import random, time
memory = bytearray(16 << 20)
while True:
    end = time.monotonic() + random.uniform(0.02, 0.4)
    work = random.choice([lambda: sum(range(20000)), lambda: bytes(memory)])
    while time.monotonic() < end:
        work()
    time.sleep(random.uniform(0, 0.15))
"""


@dataclass(frozen=True)
class Verdict:
    failures: list[str]
    load: float
    sleep_ns: float

    def breaches(self, rule: str, function: str = "") -> bool:
        return any(text.startswith(f"rule '{rule}' is breached by {function}")
                   for text in self.failures)


def output_of(rig: Rig, command: Command, statuses: range, **settings: str) -> str:
    with rig.start(command, **settings) as process:
        stdout, stderr = process.communicate()
    if process.returncode not in statuses:
        raise failure(command, process.returncode, stderr)
    return stdout


def record(rig: Rig, folder: str, *plants: str) -> str:
    (rig.scratch / folder).mkdir(parents=True)
    for run in range(RUNS_A_SIDE):
        output_of(rig, rig.command("traced", "indexer", *plants), range(1),
                  TRACE_OUT=f"{folder}/{run}.trc")
    return folder


def judge(rig: Rig, new: str, base: str) -> Verdict:
    report = json.loads(output_of(
        rig, [rig.programs / "prefix/bin/trace-analyze", new, "--diff", base, "--format", "json",
              "--fail-if", TIME_RULE, "--fail-if", CALLS_RULE], range(2)))
    if not report["complete"] or (report["runs"], report["base_runs"]) != (RUNS_A_SIDE,) * 2:
        raise CannotRun(f"{new} and {base} are not {RUNS_A_SIDE} whole runs each")
    rows = {row["function"]: row for row in report["rows"]}
    load = rows["checksum"]["waiting_ns"] / rows["checksum"]["exclusive_ns"]
    return Verdict(report["failures"], load, rows["commit"]["mean_ns"])


def trial(rig: Rig, number: int) -> dict[str, Verdict]:
    """One side is recorded after the other, which leaves the machine free to drift between them."""
    base = record(rig, f"{number}/base")
    sides = {"unchanged": record(rig, f"{number}/unchanged"),
             "planted": record(rig, f"{number}/planted", "slower", "call")}
    if number % 10 == 0:
        for sleep_ms in SLEEPS_MS:
            sides[f"{sleep_ms}"] = record(rig, f"{number}/{sleep_ms}", f"sleep={sleep_ms}")
    verdicts = {name: judge(rig, folder, base) for name, folder in sides.items()}
    shutil.rmtree(rig.scratch / str(number))
    return verdicts


def run_trials(rig: Rig) -> list[dict[str, Verdict]]:
    """Each processor has two trials and a load to share it. Children inherit the affinity."""
    allowed = os.sched_getaffinity(0)
    processors = sorted(allowed)[:MOST_PROCESSORS]
    with ExitStack() as stack:
        os.sched_setaffinity(0, processors)
        stack.callback(os.sched_setaffinity, 0, allowed)
        for _ in processors:
            stack.enter_context(rig.start([sys.executable, "-c", LOAD]))
        with ThreadPoolExecutor(2 * len(processors)) as pool:
            trials = list(pool.map(partial(trial, rig), range(COMPARISONS)))
    return trials


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["traced"], "indexer")
    trials = run_trials(rig)
    unchanged, planted = ([each[side] for each in trials] for side in ("unchanged", "planted"))
    basis = f"of {COMPARISONS}, {RUNS_A_SIDE} runs a side"
    load = statistics.mean(verdict.load for verdict in unchanged)
    yield at_most(f"unchanged, `{TIME_RULE}` fails", sum(v.breaches(TIME_RULE) for v in unchanged),
                  NUMBER, 1, 0, f"{basis}; preempted {load:.0%} of the time")
    yield at_most(f"unchanged, `{CALLS_RULE}` fails",
                  sum(v.breaches(CALLS_RULE) for v in unchanged), NUMBER, 0, 0, basis)
    yield at_least("a function 25% slower is caught",
                   sum(v.breaches(TIME_RULE, "checksum:") for v in planted), NUMBER, 95, 100,
                   f"{basis}; it takes half of the run")
    yield at_least("one more call is caught",
                   sum(v.breaches(CALLS_RULE, "hash_word:") for v in planted), NUMBER, 100, 100,
                   basis)
    delay_ms = statistics.median(verdict.sleep_ns for verdict in unchanged) / 1e6
    for sleep_ms in SLEEPS_MS:
        sleeping = [each[f"{sleep_ms}"] for each in trials if f"{sleep_ms}" in each]
        yield at_most(f"sleeps of {sleep_ms} ms for 0.5 ms are caught",
                      sum(v.breaches(TIME_RULE, "commit:") for v in sleeping), NUMBER,
                      basis=f"of {len(sleeping)}; the load alone makes them {delay_ms:.1f} ms")
