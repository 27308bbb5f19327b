"""Records and reports with the peer, uftrace, and finds out whether it kept every call."""

import shutil
from pathlib import Path

from rig import CannotRun, Command, Rig, Run

BYTES_PER_CALL = 32


class LostCalls(CannotRun):
    """uftrace did less work than we did, so its time says nothing."""


def data_path(rig: Rig) -> Path:
    return rig.scratch / "uftrace.data"


def event_bytes(rig: Rig) -> int:
    return sum(file.stat().st_size for file in data_path(rig).glob("[0-9]*.dat"))


def record_all(rig: Rig, command: Command, calls: int) -> Run:
    """Leaves the data in place. Its records have one size, so their total size is a count."""
    if not shutil.which("uftrace"):
        raise CannotRun("uftrace is not installed")
    # Library calls and scheduler events are work that we do not do.
    run = rig.run(["uftrace", "record", "--no-libcall", "--no-event", "-d", data_path(rig),
                   *command])
    if "LOST" in run.stderr or event_bytes(rig) != calls * BYTES_PER_CALL:
        raise LostCalls(f"uftrace recorded {event_bytes(rig) // BYTES_PER_CALL} of {calls} calls")
    return run


def discard(rig: Rig) -> None:
    """Before the kernel starts to write it back, which would slow the next contender."""
    shutil.rmtree(data_path(rig), ignore_errors=True)


def report_all(rig: Rig, calls: int) -> Run:
    run = rig.run(["uftrace", "report", "--no-pager", "-f", "call", "-d", data_path(rig)])
    first_words = [line.split()[0] for line in run.stdout.splitlines() if line.strip()]
    found = sum(int(word) for word in first_words if word.isdecimal())
    if found != calls:
        raise LostCalls(f"uftrace reported {found} of {calls} calls")
    return run
