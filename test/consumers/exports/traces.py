"""The traces that the tests share, and what trace-analyze makes of them."""

import atexit
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["TRACE_BUILD"])
TOOLS = BUILD / "exports"

# Those that change which events count, so that the table by function follows them too.
SELECTIONS: Sequence[Sequence[str]] = (
    (),
    ("--raw",),
    ("--running",),
    ("--thread", "work*"),
    ("--label", "kind=buy"),
    ("--focus", "*ping"),
    ("--exclude", "*spin"),
    ("--include", "*p?ng"),
    ("--to", "-3ms"),
)

AWKWARD_NAMES = {"</script>", "=cmd()", "a;b", "(1) x", 'say "hi"', "two\\x0alines", "\\x1b[2J",
                 "bad\\xff", "phase 2"}


@cache
def folder() -> Path:
    made = Path(tempfile.mkdtemp(prefix="scratch-", dir=TOOLS))
    atexit.register(shutil.rmtree, made)
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TRACE_")}
    subprocess.run([TOOLS / "build-traces"], cwd=made, check=True)
    # A timeline has a slice only for a call that was timed.
    for mode, trace in (("events", "out.trc"), ("summary", "summary.trc")):
        subprocess.run([TOOLS / "workload"], cwd=made, check=True,
                       env=clean | {"TRACE_MODE": mode, "TRACE_OUT": trace, "TRACE_TINY": "time"})
    return made


def run(*command: str | Path, stdin: bytes = b"", quiet: bool = True,
        cwd: Path | None = None) -> bytes:
    """The command's output. It must succeed and, if `quiet`, have nothing to complain of."""
    done = subprocess.run(command, cwd=cwd or folder(), input=stdin, capture_output=True,
                          timeout=300)
    if done.returncode != 0 or (quiet and done.stderr):
        raise AssertionError(f"{command} gave {done.returncode}: {done.stderr[-2000:]!r}")
    return done.stdout


def export(name: str, *arguments: str) -> Path:
    run(BUILD / "bin/trace-analyze", *arguments, "-o", name, quiet=False)
    return folder() / name


def rows(*arguments: str) -> list[dict[str, Any]]:
    report = run(BUILD / "bin/trace-analyze", *arguments, "--format", "json", quiet=False)
    found: list[dict[str, Any]] = json.loads(report)["rows"]
    assert found
    return found


def shown_name(function: str) -> str:
    """The name of one of the workload's functions, from JSON's to that in a table."""
    name = function.removeprefix("(anonymous namespace)::")
    return "".join(c if c >= " " else f"\\x{ord(c):02x}" for c in name)


@dataclass(frozen=True)
class Function:
    calls: int
    own_ns: int
    whole_ns: int


def table(*arguments: str) -> dict[str, Function]:
    """The figures that the table by function shows."""
    suffix = "_ns" if "--raw" in arguments else "_net_ns"
    running = "--running" in arguments
    return {shown_name(row["function"]):
            Function(row["calls"], row["exclusive" + suffix] - running * row["waiting_ns"],
                     row["inclusive" + suffix] - running * row["inclusive_waiting_ns"])
            for row in rows(*arguments)}


def times(*arguments: str) -> dict[str, tuple[int, int]]:
    """The exclusive and inclusive time of each function that has any."""
    return {name: (function.own_ns, function.whole_ns)
            for name, function in table(*arguments).items() if function.whole_ns}
