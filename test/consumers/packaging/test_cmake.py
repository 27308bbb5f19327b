"""The CMake package and trace_instrument()."""

import shutil

from user import EVERY_CALL, NOT_INLINED, SOURCE, STAGE, VERSION, UserTest

INSTALLED = f"CMAKE_PREFIX_PATH={STAGE}"


class Package(UserTest):
    def test_moved_prefix_with_a_shared_library(self) -> None:
        moved = shutil.copytree(STAGE, self.folder / "moved here")
        self.assertEqual(self.cmake_calls(f"CMAKE_PREFIX_PATH={moved}", "PARTS_TYPE=SHARED"),
                         EVERY_CALL)
        self.assertIn(f"{moved}/lib/libtrace.so.1", self.succeed("ldd", "cmake build/app"))

    def test_gcc_with_each_kind_of_hooks(self) -> None:
        for arguments, calls in (("", EVERY_CALL), ("HOOKS;own", EVERY_CALL),
                                 ("HOOKS;fast", NOT_INLINED), ("HOOKS;none", {})):
            with self.subTest(arguments):
                self.assertEqual(self.cmake_calls(INSTALLED, "CMAKE_C_COMPILER=gcc",
                                                  f"ARGUMENTS={arguments}"), calls)

    def test_clang_with_each_kind_of_hooks(self) -> None:
        clang = (INSTALLED, "CMAKE_C_COMPILER=clang", "CMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld")
        self.assertEqual(self.cmake_calls(*clang), EVERY_CALL)
        self.assertEqual(self.cmake_calls(*clang, "TRACE_HOOKS=fast"), NOT_INLINED)
        self.refuse("Clang has no HOOKS own", *self.cmake_command(*clang, "TRACE_HOOKS=own"))

    def test_static_runtime(self) -> None:
        self.assertEqual(self.cmake_calls(INSTALLED, "ARGUMENTS=STATIC", "PARTS_TYPE=OBJECT"),
                         EVERY_CALL)
        self.assertNotIn("libtrace", self.succeed("ldd", "cmake build/app"))

    def test_static_pie_from_a_prefix_with_a_space(self) -> None:
        moved = shutil.copytree(STAGE, self.folder / "moved here")
        self.assertEqual(self.cmake_calls(f"CMAKE_PREFIX_PATH={moved}", "ARGUMENTS=STATIC",
                                          "CMAKE_EXE_LINKER_FLAGS=-static-pie -fuse-ld=lld"),
                         EVERY_CALL)

    def test_the_checkout_is_no_project_of_its_own(self) -> None:
        self.refuse("make install", *self.cmake_command(project=SOURCE))

    def test_wrong_calls(self) -> None:
        for arguments, naming in (("HOOKS;quick", "not 'quick'"), ("HOOKS", "usage"),
                                  ("ap", "'ap' is not a target"),
                                  ("trace::trace", "compiles nothing")):
            self.refuse(naming, *self.cmake_command(INSTALLED, f"ARGUMENTS={arguments}"))

    def test_versions(self) -> None:
        for wanted in (f"{VERSION};EXACT", VERSION.split(".")[0], "0...99"):
            self.succeed(*self.cmake_command(INSTALLED, f"WANTED_VERSION={wanted}"))
        for wanted in (f"{VERSION}.1", "99", f"0...<{VERSION}"):
            self.refuse("requested version",
                        *self.cmake_command(INSTALLED, f"WANTED_VERSION={wanted}"))
