"""Naming 100,000 functions from a PDB: in the traced program under Wine, and in the analyzer."""

from collections.abc import Iterator
from functools import partial

import tracer
from figures import Figure, Unit, at_most, mebibytes
from rig import CannotRun, Rig, Run

FUNCTIONS = 100_000
SECONDS = Unit("{:.2f}", " s")


def expect_names(rig: Rig, *options: str) -> Run:
    run = rig.run([tracer.analyzer(rig), tracer.TRACE, "--top", str(FUNCTIONS), *options])
    if run.stdout.count(" step_") < FUNCTIONS - 50:
        raise CannotRun(f"functions have no names: {run.stderr.strip()}")
    return run


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["pdb"], "many.exe")
    program = rig.programs / "pdb/many.exe"
    pdb, hidden = program.with_suffix(".pdb"), rig.scratch / "hidden"
    basis = f"a PDB of {mebibytes(pdb.stat().st_size)}"
    with rig.wine() as wine:
        record = partial(tracer.record, rig, ["wine", program], **wine)
        recording = rig.medians({"named": record})["named"]
        expect_names(rig)
        pdb.rename(hidden)
        try:
            record()
            reading = rig.medians({"late": partial(expect_names, rig, f"--symbols={hidden}")})
        finally:
            hidden.rename(pdb)
    yield at_most("a whole traced run that names 100,000 functions", recording.wall_ns / 1e9,
                  SECONDS, 2, basis=basis)
    yield at_most("a table of them all, named by `--symbols`", reading["late"].wall_ns / 1e9,
                  SECONDS, 2, basis=basis)
