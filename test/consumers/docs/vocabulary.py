"""Checks a command without running it: its options, settings and make targets must exist."""

import re
import subprocess
from collections.abc import Iterator
from functools import cache

from pages import ROOT
from shell import BUILD, STAGE

OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")


@cache
def help_text(*command: str) -> str:
    return subprocess.run([STAGE / "bin" / command[0], *command[1:], "--help"],
                          capture_output=True, text=True, check=True).stdout


@cache
def ctl_commands() -> list[str]:
    return re.findall(r"^  ([a-z]+) ", help_text("trace-ctl"), re.MULTILINE)


@cache
def all_options() -> set[str]:
    texts = [help_text("trace-analyze"), help_text("trace-ctl")]
    texts += [help_text("trace-ctl", command) for command in ctl_commands()]
    return set(OPTION.findall("".join(texts)))


@cache
def source_names() -> set[str]:
    """Every TRACE_ name outside the manual and its test: settings, macros and CMake's variables."""
    folders = ["CMakeLists.txt", "bindings", "include", "packaging", "runtime", "tools"]
    return set(subprocess.run(["grep", "-rohE", r"TRACE_[A-Z_]+", *folders], cwd=ROOT,
                              capture_output=True, text=True, check=True).stdout.split())


@cache
def make_targets() -> re.Pattern[str]:
    rules = subprocess.run(["make", "-pnr", "help", f"BUILD={BUILD}"], cwd=ROOT,
                           capture_output=True, text=True, check=True).stdout
    names = set(re.findall(r"^([a-z][\w%-]*):(?!=)", rules, re.MULTILINE))
    return re.compile("|".join(name.replace("%", ".+") for name in names))


def unknown_in_tool_call(tool: str, arguments: str) -> Iterator[str]:
    command = [tool]
    if tool == "trace-ctl" and (name := re.match(r" ([a-z]+)\b", arguments)):
        if name[1] not in ctl_commands():
            yield name[1]
            return
        command.append(name[1])
    known = OPTION.findall(help_text(*command))
    yield from (option for option in OPTION.findall(arguments) if option not in known)


def unknown_words(text: str, is_our_makefile: bool = True) -> Iterator[str]:
    for tool, arguments in re.findall(r"\b(trace-analyze|trace-ctl)(?:\.exe)?( [^|;\n]*)", text):
        yield from unknown_in_tool_call(tool, arguments)
    if OPTION.match(text):
        yield from (option for option in OPTION.findall(text) if option not in all_options())
    yield from (name for name in re.findall(r"(?:\b|(?<=-D))TRACE_[A-Z][A-Z_]*", text)
                if name not in source_names())
    if is_our_makefile and (call := re.match(r"(sudo )?make (.*)", text)):
        words = re.sub(r"""\w+=('[^']*'|"[^"]*"|\S*)|-C \S+""", "", call[2]).split()
        yield from (word for word in words
                    if word[0].islower() and not make_targets().fullmatch(word))
