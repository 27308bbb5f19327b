"""What a call from Java into an empty native method costs, with and without the agent."""

import statistics
from collections.abc import Iterator
from functools import partial

import tracer
from figures import Figure, Table, duration
from rig import Rig
from tracer import TIMED

JAVA_FRAMES = (2, 10, 100)
CALLS = 15 * 20_000


def call_ns(rig: Rig, variant: str, frames: int, *options: str) -> float:
    run = tracer.record(rig, [rig.programs / "plain/java", "-cp", rig.programs / "plain", *options,
                              "NativeCalls", *rig.command(variant, "libnothing.so", frames)],
                        **TIMED)
    if variant == "traced":
        tracer.analyze(rig).expect_calls(CALLS, "NativeCalls.nothing")
    return float(run.stdout)


def measure(rig: Rig) -> Iterator[Figure | Table]:
    rig.build(["plain", "traced"], "libnothing.so")
    rig.build(["plain"], "NativeCalls.class")
    agent = f"-agentpath:{rig.programs}/prefix/lib/libtrace-jvmti.so"
    runs = rig.interleave({
        "untraced": partial(call_ns, rig, "plain", JAVA_FRAMES[0]),
        "traced": partial(call_ns, rig, "traced", JAVA_FRAMES[0]),
        **{f"with the agent, below {frames} Java frames":
           partial(call_ns, rig, "traced", frames, agent) for frames in JAVA_FRAMES},
    })
    yield Table(["an empty native method", "wall time a call"],
                [[name, duration(statistics.median(times))] for name, times in runs.items()])
