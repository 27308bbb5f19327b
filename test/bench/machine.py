"""Describes the hardware and the tools, without which a figure cannot be compared with another."""

import os
import platform
import subprocess
from pathlib import Path


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def version(tool: str) -> str:
    try:
        output = subprocess.run([tool, "--version"], capture_output=True, text=True).stdout
    except OSError:
        return f"no {tool}"
    # uftrace goes on to list its features.
    return output.partition("\n")[0].partition(" ( ")[0]


def describe() -> str:
    return (f"- Machine: {processor()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release().partition('-')[0]}, "
            f"load {os.getloadavg()[0]:.1f} at the start\n"
            f"- Tools: {'; '.join(version(tool) for tool in ('gcc', 'clang', 'uftrace'))}")
