"""Reads from outside what a running process holds: memory really allocated, and descriptors."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Footprint:
    memory_bytes: int
    peak_resident_bytes: int
    descriptors: int


def status_bytes(status: str, field: str) -> int:
    return int(status.partition(f"\n{field}:")[2].split()[0]) * 1024


def shared_bytes(process: Path, counted_inode: int | None) -> int:
    """What is resident in writable shared mappings, but for one file that is counted whole."""
    total = 0
    counts = False
    for line in (process / "smaps").read_text().splitlines():
        if line[0] in "0123456789abcdef":
            _, permissions, _, _, inode, *_ = line.split()
            counts = permissions == "rw-s" and int(inode) != counted_inode
        elif counts and line.startswith("Rss:"):
            total += int(line.split()[1]) * 1024
    return total


def read(pid: int, live_file: Path) -> Footprint:
    """The live file counts with every allocated block, whether resident or not."""
    process = Path(f"/proc/{pid}")
    status = (process / "status").read_text()
    live = live_file.stat() if live_file.exists() else None
    # The counters in `status` are batched per core, while the roll-up walks the page tables.
    rollup = (process / "smaps_rollup").read_text()
    memory_bytes = (status_bytes(rollup, "Anonymous") + status_bytes(rollup, "Swap")
                    + status_bytes(status, "VmPTE")
                    + shared_bytes(process, live.st_ino if live else None)
                    + (live.st_blocks * 512 if live else 0))
    return Footprint(memory_bytes, status_bytes(status, "VmHWM"), len(os.listdir(process / "fd")))
