"""The Windows zip, under Wine. MinGW stands in for MSVC, which cannot run here."""

import json
from pathlib import Path
from xml.etree import ElementTree

from user import BUILD, EVERY_CALL, PROJECT, SOURCE, VERSION, UserTest, Word, calls_in

MINGW = "x86_64-w64-mingw32-"
NAME = f"trace-{VERSION}-windows-x64"
# GCC then calls the hooks as /Gh and /GH do.
LIKE_MSVC = ("-pg", "-mfentry", "-mfentry-name=_penter", "-minstrument-return=call",
             "-fno-optimize-sibling-calls", "-fno-partial-inlining",
             "-include", str(SOURCE / "test/scenarios/programs/windows/no_gprof.h"))
STAND_IN = '@echo %*>>"%~dp0arguments.txt"\r\n@copy "%~dp0built.exe" shapes.exe\r\n'
MSVC_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(user C)
set(MSVC TRUE)
set(CMAKE_C_COMPILER_ID MSVC)
find_package(trace REQUIRED)
add_executable(app ${SOURCE})
trace_instrument(app)
"""


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


class WindowsZip(UserTest):
    def setUp(self) -> None:
        super().setUp()
        self.succeed("unzip", "-q", BUILD / f"{NAME}.zip")
        self.root = (self.folder / NAME).rename(self.folder / "my tools (x64)")

    def mingw_command(self, *definitions: str, project: Path = PROJECT) -> list[Word]:
        return self.cmake_command("CMAKE_SYSTEM_NAME=Windows", f"CMAKE_C_COMPILER={MINGW}gcc",
                                  f"CMAKE_PREFIX_PATH={self.root}", *definitions, project=project)

    def report(self, program: str, *options: str, **environment: Word) -> str:
        self.succeed("wine", program, **environment)
        return self.succeed("wine", self.root / "bin/trace-analyze.exe", "--format=json", *options)

    def verify(self, *flags: str) -> tuple[int, str]:
        """With a cl that delivers the example as MinGW builds it with these flags."""
        example = self.root / "examples/msvc"
        if flags:
            self.succeed(f"{MINGW}g++", "-O2", *flags, "-c", example / "shapes.cc")
            self.succeed(f"{MINGW}g++", "-static", "shapes.o", self.root / "lib/trace.lib",
                         "-o", "built.exe")
            (self.folder / "cl.cmd").write_text(STAND_IN)
        (self.folder / "run.cmd").write_text(f'@set "TEMP={on_windows(self.folder)}"\r\n'
                                             f'@call "{on_windows(example)}\\verify.cmd"\r\n')
        result = self.attempt("wine", "cmd", "/c", "run.cmd", WINEPATH=on_windows(self.folder),
                              TRACE_MODE="off")
        return result.returncode, result.stdout + result.stderr

    def test_cmake_with_a_dll(self) -> None:
        self.succeed(*self.mingw_command("PARTS_TYPE=SHARED"))
        self.succeed("cmake", "--build", "cmake build")
        self.assertEqual(calls_in(self.report("cmake build/app.exe")), EVERY_CALL)

    def test_cmake_example_without_the_system_headers(self) -> None:
        self.succeed(*self.mingw_command(f"CMAKE_CXX_COMPILER={MINGW}g++", "TRACE_HOOKS=own",
                                         "CMAKE_EXE_LINKER_FLAGS=-static", project=self.root /
                                         "examples/msvc"), "--no-warn-unused-cli")
        self.succeed("cmake", "--build", "cmake build")
        rows = json.loads(self.report("cmake build/shapes.exe"))["rows"]
        self.assertEqual({row["function"]: row["calls"] for row in rows},
                         {"main": 1, "shapes::add_up": 1, "shapes::area": 1000,
                          "shapes::reject": 10, "shapes::skip": 10})

    def test_cmake_gives_msvc_its_flags(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(MSVC_PROJECT)
        self.succeed(*self.mingw_command(f"SOURCE={PROJECT}/app.c", project=self.folder))
        rules = self.folder / "cmake build/CMakeFiles/app.dir"
        self.assertIn("C_FLAGS = /Gh /GH /Zi\n", (rules / "flags.make").read_text())
        self.assertIn("/DEBUG:FULL /INCREMENTAL:NO /OPT:NOICF", (rules / "link.txt").read_text())

    def test_cmake_does_not_take_the_zip_for_linux(self) -> None:
        self.refuse("for 64-bit windows", *self.cmake_command(
            f"CMAKE_PREFIX_PATH={self.root}", "CMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
            "CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF", "CMAKE_MAKE_PROGRAM=/usr/bin/make",
            "CMAKE_C_COMPILER=/usr/bin/cc"))

    def test_pkg_config_wherever_the_zip_is(self) -> None:
        self.root = self.root.rename(self.folder / "elsewhere")
        flags = self.succeed("pkg-config", "--cflags", "--libs", "trace",
                             PKG_CONFIG_LIBDIR=self.root / "lib/pkgconfig").split()
        self.succeed(f"{MINGW}gcc", PROJECT / "app.c", PROJECT / "parts.c", *flags, "-o", "app.exe")
        self.assertEqual(calls_in(self.report("app.exe", WINEPATH=on_windows(self.root / "bin"))),
                         EVERY_CALL)

    def test_property_sheet_names_files_of_the_zip(self) -> None:
        values = [value.split(";")[0] for element in ElementTree.parse(self.root / "trace.props")
                  .iter() for value in (element.text or "", *element.attrib.values())]
        paths = [value.replace("$(TraceRoot)", "").replace("\\", "/")
                 for value in values if value.startswith("$(TraceRoot)")]
        self.assertEqual(len(paths), 3)
        self.assertEqual([path for path in paths if not (self.root / path).exists()], [])

    def test_property_sheet_prevails_over_the_project(self) -> None:
        dotnet = BUILD / "msbuild/lib/dotnet"
        for hooks, flags in (("", " /Gh /GH"), ("false", "")):
            out = self.folder / f"out{hooks}"
            self.succeed(dotnet / "dotnet", *dotnet.glob("sdk/*/MSBuild.dll"), "-nodeReuse:false",
                         PROJECT / "app.vcxproj", f"-p:Sheet={self.root}/trace.props",
                         "-p:Platform=x64", f"-p:OutDir={out}/", f"-p:TraceHooks={hooks}",
                         DOTNET_CLI_TELEMETRY_OPTOUT="1", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
            self.assertEqual((out / "settings.txt").read_text().splitlines(),
                             [f"app.c /utf-8{flags} ProgramDatabase",
                              f"parts.c /bigobj{flags} OldStyle",
                              "DebugFull folding=false incremental=false",
                              f"{self.root}/lib/trace.lib", "user32.lib", "gdi32.lib"])
            self.assertTrue((out / "trace.dll").exists())

    def test_verify_passes(self) -> None:
        status, output = self.verify(*LIKE_MSVC)
        self.assertEqual((status, output.splitlines()[-1]), (0, "trace works with this compiler."),
                         output)
        calls = (self.folder / "arguments.txt").read_text().splitlines()
        self.assertEqual([call.split()[1:6] for call in calls],
                         [[level, "/EHsc", "/Zi", "/Gh", "/GH"] for level in ("/Od", "/O2")])
        self.assertEqual(list(self.folder.glob("trace-verify-*")), [])

    def test_verify_names_what_is_wrong(self) -> None:
        for flags, problem in (((), "cl did not build"), (("-w",), "no complete trace"),
                               ((*LIKE_MSVC, "-Dreject=refuse"), "10 calls of shapes::reject")):
            with self.subTest(problem):
                status, output = self.verify(*flags)
                self.assertEqual(status, 1, output)
                self.assertRegex(output, f"FAILED: .*{problem}")
