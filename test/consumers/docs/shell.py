"""Runs a page's commands in one shell, in a scratch folder, with the staged installation."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from pages import ROOT

BUILD = Path(os.environ["TRACE_BUILD"])
STAGE = BUILD / "stage"
SCRATCH = BUILD / "scratch" / "docs"
PATIENCE_SECONDS = 300

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items()
       if not name.startswith(("TRACE_", "MAKE"))},
    "PATH": f"{STAGE}/bin:{os.environ['PATH']}",
    "CPATH": f"{STAGE}/include",
    "LIBRARY_PATH": f"{STAGE}/lib",
    "LD_LIBRARY_PATH": f"{STAGE}/lib",
    "PKG_CONFIG_PATH": f"{STAGE}/lib/pkgconfig",
    "CMAKE_PREFIX_PATH": str(STAGE),
    "MANPATH": f"{STAGE}/share/man",
    "checkout": str(ROOT),
    "build": str(BUILD),
    "stage": str(STAGE),
    "common": str(SCRATCH / "common"),
}


def run(name: str, commands: list[str]) -> str:
    """Stops at the first failure, and returns what was run and printed up to it, or else ''."""
    folder = SCRATCH / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    script = ["set -euo pipefail", '. "$checkout/test/consumers/docs/surroundings.bash"',
              "set -x", *commands]
    log = SCRATCH / f"{name}.log"
    with log.open("w") as errors, subprocess.Popen(
            ["bash", "-c", "\n".join(script)], cwd=folder, env=ENVIRONMENT, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors) as shell:
        try:
            status = shell.wait(PATIENCE_SECONDS)
        finally:
            # A page may leave its server running.
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = log.read_text()
    # A program goes on after a bad setting, so its status does not tell.
    has_bad_setting = re.search(r"^trace: .* (is ignored|is not a setting)", printed, re.MULTILINE)
    return f"exit status {status} in {folder}:\n{printed}" if status or has_bad_setting else ""
