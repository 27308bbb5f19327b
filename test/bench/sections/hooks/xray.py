"""Recording and analysis against LLVM XRay. It hooks what Clang did not inline, so here we do."""

import shutil
from collections.abc import Iterator
from functools import partial

import tracer
from figures import RATIO, Figure, Table, at_most, mebibytes, millions
from rig import CannotRun, Command, Rig, Run
from tracer import TIMED

WORKLOADS = {"calls": (1_000_000, 1), "duktape": (10, 0)}
LOG_BYTES_PER_CALL = 64
# XRay leaves out a few functions that we hook, such as those that never return.
LEAST_SHARE_OF_CALLS = 0.98
LOG = "xray.log"


def run_xray(rig: Rig, command: Command, options: str) -> Run:
    """Leaves its log as LOG. By default it would drop short calls, and those deeper than 64."""
    (rig.scratch / LOG).unlink(missing_ok=True)
    run = rig.run(command, XRAY_OPTIONS=options,
                  XRAY_BASIC_OPTIONS="func_duration_threshold_us=0 max_stack_depth=4096")
    logs = list(rig.scratch.glob("xray-log.*"))
    if len(logs) != 1:
        raise CannotRun(f"XRay wrote {len(logs)} logs: {run.stderr}")
    logs[0].replace(rig.scratch / LOG)
    return run


def log_all(rig: Rig, command: Command, calls: int) -> Run:
    run = run_xray(rig, command, "patch_premain=true xray_mode=xray-basic")
    found = (rig.scratch / LOG).stat().st_size // LOG_BYTES_PER_CALL
    if found < LEAST_SHARE_OF_CALLS * calls:
        raise CannotRun(f"XRay recorded {found} of {calls} calls")
    return run


def record(rig: Rig, workload: str, calls: int) -> dict[str, Run]:
    def command(variant: str) -> Command:
        return rig.command(variant, workload, *WORKLOADS[workload])

    return rig.medians({
        "floor": partial(rig.run, command("floor-clang")),
        "trace": partial(tracer.record_all, rig, command("traced-after-inlining"), calls, **TIMED),
        "XRay, basic": partial(log_all, rig, command("xray"), calls),
        "trace, `ring`": partial(tracer.record, rig, command("traced-after-inlining"),
                                 TRACE_MODE="ring", **TIMED),
        "XRay, flight recorder": partial(run_xray, rig, command("xray-ring"), ""),
    })


def analysis(rig: Rig, workload: str, calls: int) -> Figure:
    program = rig.command("xray", workload, *WORKLOADS[workload])
    log_all(rig, program, calls)
    tracer.record(rig, rig.command("traced-after-inlining", workload, *WORKLOADS[workload]),
                  **TIMED)
    ours, theirs = rig.medians({
        "trace": lambda: tracer.analyze(rig).run,
        "XRay": partial(rig.run, ["llvm-xray", "account", "--deduce-sibling-calls",
                                  f"--instr_map={program[0]}", LOG]),
    }).values()
    sizes = (mebibytes((rig.scratch / name).stat().st_size) for name in (tracer.TRACE, LOG))
    return at_most(f"{workload}: `--by-function` speed ÷ `llvm-xray account`",
                   theirs.wall_ns / ours.wall_ns, RATIO, None, None,
                   f"memory {mebibytes(ours.peak_bytes)} against {mebibytes(theirs.peak_bytes)}; "
                   f"file {' against '.join(sizes)}")


def measure(rig: Rig) -> Iterator[Figure | Table]:
    if not shutil.which("llvm-xray"):
        raise CannotRun("llvm-xray is not installed")
    rig.build(["floor-clang", "counted-clang", "traced-after-inlining", "xray", "xray-ring"],
              *WORKLOADS)
    rows = []
    for workload, arguments in WORKLOADS.items():
        calls = rig.true_calls(workload, *arguments, variant="counted-clang")
        runs = record(rig, workload, calls)
        rows.append([workload, millions(calls),
                     *(f"{run.wall_ns / calls:.1f} / {run.cpu_ns / calls:.1f}"
                       for run in runs.values())])
    yield analysis(rig, workload, calls)
    yield Table(["ns a call, wall / CPU", "calls", *runs], rows)
