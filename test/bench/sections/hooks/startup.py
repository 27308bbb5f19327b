"""What the runtime adds to the start and the exit of an empty program."""

from collections.abc import Iterator
from functools import partial

import tracer
from figures import MILLISECONDS, Figure, at_most, duration
from rig import Rig

# A run takes about a millisecond, so it is noisy and cheap to repeat.
RUNS_FACTOR = 20


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["plain", "traced"], "nothing")
    runs = rig.medians({
        "plain": partial(rig.run, rig.command("plain", "nothing")),
        "traced": partial(tracer.record_all, rig, rig.command("traced", "nothing"), 1),
    }, RUNS_FACTOR * rig.runs)
    plain_ns, traced_ns = runs["plain"].wall_ns, runs["traced"].wall_ns
    yield at_most("added to an empty program", (traced_ns - plain_ns) / 1e6, MILLISECONDS, 5, 1,
                  f"{duration(traced_ns)}, untraced {duration(plain_ns)}")
