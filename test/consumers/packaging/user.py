"""What a user does with a copy of trace, for the tests to share."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[2]
PROJECT = HERE / "project"
BUILD = Path(os.environ["TRACE_BUILD"])
STAGE = BUILD / "stage"
VERSION = re.findall(r"^VERSION := (.*)", (SOURCE / "Makefile").read_text(), re.MULTILINE)[0]

EVERY_CALL = {"main": 1, "part": 3, "twice": 3}
NOT_INLINED = {"main": 1, "part": 3}

Word = str | Path

# Without what the make above us exports.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not re.match("TRACE_|MAKE|MFLAGS|BUILD$|PREFIX$|DESTDIR$|LIBDIR$", name)}


def files_in(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if path.is_symlink() or path.is_file()}


def broken_links(prefix: Path) -> list[str]:
    """In the installed manual, which has no checkout around it."""
    documents = prefix / "share/doc/trace"
    return [link for page in (documents / "README.md", *documents.glob("docs/**/*.md"))
            for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
            if not (page.parent / link).exists()]


def calls_in(report: str) -> dict[str, int]:
    """Leaves out the time outside traced functions, which is a row without calls."""
    return {row["function"]: row["calls"] for row in json.loads(report)["rows"] if row["calls"]}


class UserTest(unittest.TestCase):
    """Each test works in an empty folder of its own."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="trace-packaging-")).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def attempt(self, *command: Word, **environment: Word) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
            errors="surrogateescape",
            env=ENVIRONMENT | {name: str(value) for name, value in environment.items()})

    def succeed(self, *command: Word, **environment: Word) -> str:
        result = self.attempt(*command, **environment)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout

    def refuse(self, naming: str, *command: Word) -> None:
        result = self.attempt(*command)
        self.assertNotEqual(result.returncode, 0, command)
        self.assertIn(naming, " ".join(result.stderr.split()))

    def make_command(self, *arguments: str) -> list[Word]:
        return ["make", "-s", "-C", SOURCE, f"BUILD={os.path.relpath(BUILD, SOURCE)}", *arguments]

    def compile(self, *flags: Word) -> None:
        self.succeed("cc", "-O2", "-g", PROJECT / "app.c", PROJECT / "parts.c", *flags, "-o", "app")

    def traced_calls(self, prefix: Path, program: Word = "./app",
                     **environment: Word) -> dict[str, int]:
        (self.folder / "out.trc").unlink(missing_ok=True)
        self.succeed(program, **environment)
        return calls_in(self.succeed(prefix / "bin/trace-analyze", "out.trc", "--format=json"))

    def use_pkg_config(self, prefix: Path, libdir: str = "lib") -> None:
        flags = self.succeed("pkg-config", "--cflags", "--libs", "trace",
                             PKG_CONFIG_LIBDIR=prefix / libdir / "pkgconfig")
        self.succeed("sh", "-c", f'cc "$0"/app.c "$0"/parts.c {flags.strip()} -o app', PROJECT)
        self.assertEqual(self.traced_calls(prefix), EVERY_CALL)

    def cmake_command(self, *definitions: str, project: Path = PROJECT) -> list[Word]:
        return ["cmake", "-S", project, "-B", "cmake build", "-Werror=dev",
                "-GUnix Makefiles",
                *(f"-D{definition}" for definition in definitions)]

    def cmake_calls(self, *definitions: str) -> dict[str, int]:
        self.succeed(*self.cmake_command(*definitions))
        self.succeed("cmake", "--build", "cmake build", "--target", "report")
        return calls_in((self.folder / "cmake build/report.json").read_text())
