"""Records and analyzes with the installed copy of our tracer, and checks that nothing is lost."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig import CannotRun, Command, Rig, Run

TRACE = "out.trc"
# For figures about timed calls. By default, most calls of the workloads are only counted.
TIMED = {"TRACE_TINY": "time"}
WAYS: dict[str, dict[str, str]] = {"timed": TIMED, "default": {}}


@dataclass(frozen=True)
class Report:
    run: Run
    rows: list[dict[str, Any]]

    def total(self, field: str, function: str | None = None) -> int:
        """The sum of a field over one function's rows, or over all."""
        values = [row.get(field) for row in self.rows if function in (None, row["function"])]
        known = [value for value in values if isinstance(value, int)]
        if not values or len(known) < len(values):
            raise CannotRun(f"the report has no {field} for {function or 'some function'}")
        return sum(known)

    def expect_calls(self, calls: int, function: str | None = None) -> None:
        found = self.total("calls", function)
        if found != calls:
            raise CannotRun(f"our trace has {found} calls, but the program makes {calls}")


def trace_path(rig: Rig) -> Path:
    return rig.scratch / TRACE


def analyzer(rig: Rig) -> Path:
    return rig.programs / "prefix/bin/trace-analyze"


def hooked(rig: Rig, command: Command, *options: str) -> Command:
    return [rig.programs / "prefix/bin/trace-ctl", "run", *options, "--", *command]


def record(rig: Rig, command: Command, **settings: str) -> Run:
    # Freeing the last trace's blocks is no part of this run's time.
    trace_path(rig).unlink(missing_ok=True)
    run = rig.run(command, **settings)
    if run.stderr:
        raise CannotRun(f"the runtime complained: {run.stderr.strip()}")
    return run


def analyze(rig: Rig, view: str = "--by-function", trace: str = TRACE) -> Report:
    run = rig.run([analyzer(rig), trace, view, "--format", "json"])
    try:
        report = json.loads(run.stdout)
    except ValueError as error:
        raise CannotRun(f"the analyzer's output is not JSON: {error}") from error
    if not report["complete"]:
        raise CannotRun(f"our trace is incomplete: {'; '.join(report['warnings'])}")
    return Report(run, report["rows"])


def record_all(rig: Rig, command: Command, calls: int, **settings: str) -> Run:
    """A run that counts only if its trace holds exactly these many calls."""
    run = record(rig, command, **settings)
    analyze(rig).expect_calls(calls)
    return run
