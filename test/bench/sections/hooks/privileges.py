"""How long the writer keeps root after the program has given it up."""

import os
from collections.abc import Iterator

import tracer
from figures import MILLISECONDS, Figure, at_most
from rig import CannotRun, Rig

# It needs root, which the other sections do not.
ON_REQUEST = True
RUNS_FACTOR = 2


def measure(rig: Rig) -> Iterator[Figure]:
    if os.geteuid() != 0:
        raise CannotRun("this section needs root")
    rig.build(["traced"], "drop_root")
    for threads in 0, 10_000:
        command = rig.command("traced", "drop_root", threads)
        delays_ns = [int(tracer.record(rig, command).stdout) for _ in range(RUNS_FACTOR * rig.runs)]
        yield at_most(f"until the writer has given up root, among {threads:,} other threads",
                      max(delays_ns) / 1e6, MILLISECONDS, 100,
                      basis=f"the longest of {len(delays_ns)}")
