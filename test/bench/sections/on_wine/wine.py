"""What recording costs on Windows, under Wine, against the floor that is built the same way."""

from collections.abc import Iterator
from functools import partial

import tracer
from figures import RATIO, Figure, at_most, millions
from rig import Rig, Run
from tracer import TIMED

HOOKS = {"mingw": "GCC's hooks", "penter": "`_penter`"}
WORKLOADS = {("calls.exe", "mingw"): (10_000_000, 1), ("calls.exe", "penter"): (10_000_000, 1),
             ("duktape.exe", "mingw"): (30,), ("duktape.exe", "penter"): (90,)}


def compare(rig: Rig, wine: dict[str, str], workload: str, hooks: str) -> Figure:
    def run(variant: str, *arguments: int) -> Run:
        return tracer.record(rig, ["wine", *rig.command(variant, workload, *arguments)],
                             **wine, **TIMED)

    arguments = WORKLOADS[workload, hooks]
    # Wine's own start would otherwise flatter the ratio.
    start = ["wine", *rig.command(f"floor-{hooks}", "calls.exe", 1, 1)]
    runs = rig.medians({"start": partial(rig.run, start, **wine),
                        "floor": partial(run, f"floor-{hooks}", *arguments),
                        "trace": partial(run, f"traced-{hooks}", *arguments)})
    run(f"traced-{hooks}", *arguments)
    calls = tracer.analyze(rig).total("calls")
    ours_ns, floor_ns = (runs[name].wall_ns - runs["start"].wall_ns for name in ("trace", "floor"))
    return at_most(f"{workload}, {HOOKS[hooks]}: wall time ÷ floor", ours_ns / floor_ns, RATIO, 1.5,
                   basis=f"{ours_ns / calls:.1f} ns against {floor_ns / calls:.1f}, "
                         f"{millions(calls)} calls")


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build([f"{kind}-{hooks}" for kind in ("floor", "traced") for hooks in HOOKS],
              "calls.exe", "duktape.exe")
    with rig.wine() as wine:
        for workload, hooks in WORKLOADS:
            yield compare(rig, wine, workload, hooks)
