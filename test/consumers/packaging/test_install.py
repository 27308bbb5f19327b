"""make install and make uninstall, and the library that they install."""

import re

from user import EVERY_CALL, HERE, STAGE, VERSION, UserTest, broken_links, files_in


class Install(UserTest):
    def test_awkward_prefix_and_libdir(self) -> None:
        prefix = self.folder / "Zoë's tools & more"
        self.succeed(*self.make_command("install", f"PREFIX={prefix}", "LIBDIR=my lib/64"))
        self.assertFalse((prefix / "lib").exists())
        self.use_pkg_config(prefix, "my lib/64")
        self.assertEqual(self.cmake_calls(f"trace_DIR={prefix}/my lib/64/cmake/trace"), EVERY_CALL)
        self.succeed(*self.make_command("uninstall", f"PREFIX={prefix}"))
        self.assertFalse(prefix.exists())

    def test_destdir_is_not_written_into_any_file(self) -> None:
        root = self.folder / "staging area"
        where = [f"DESTDIR={root}", "PREFIX=/opt/trace", "LIBDIR=/opt/lib64"]
        self.succeed("sh", "-c", 'umask 077 && "$@"', "sh", *self.make_command("install", *where))
        self.assertIn("libdir=/opt/lib64\n", (root / "opt/lib64/pkgconfig/trace.pc").read_text())
        for path in root.rglob("*"):
            self.assertEqual(path.stat().st_mode & 0o066, 0o044, path)
            self.assertFalse(path.is_file() and bytes(root) in path.read_bytes(), path)
        self.assertEqual(self.cmake_calls(f"trace_DIR={root}/opt/lib64/cmake/trace"), EVERY_CALL)

    def test_uninstall_leaves_what_it_did_not_install(self) -> None:
        (self.folder / "bin").mkdir()
        for _ in range(2):
            self.succeed(*self.make_command("install", f"PREFIX={self.folder}"))
        (self.folder / "include/other.h").touch()
        self.succeed(*self.make_command("uninstall", f"PREFIX={self.folder}"))
        self.assertEqual(files_in(self.folder), {"include/other.h"})
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"bin", "include"})
        self.refuse("nothing to uninstall",
                    *self.make_command("uninstall", f"PREFIX={self.folder}"))

    def test_the_manual_is_whole(self) -> None:
        self.assertEqual(broken_links(STAGE), [])

    def test_one_version_everywhere(self) -> None:
        for tool in ("trace-analyze", "trace-ctl"):
            self.assertEqual(self.succeed(STAGE / "bin" / tool, "--version"), f"{tool} {VERSION}\n")
        self.assertEqual(self.succeed("pkg-config", "--modversion", "trace",
                                      PKG_CONFIG_LIBDIR=STAGE / "lib/pkgconfig"), f"{VERSION}\n")


class Library(UserTest):
    def test_soname_and_dependencies(self) -> None:
        dynamic = self.succeed("readelf", "--dynamic", STAGE / "lib/libtrace.so.1")
        self.assertEqual(re.findall(r"\(SONAME\).*\[(.*)\]", dynamic), ["libtrace.so.1"])
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
        self.assertEqual([name for name in needed if not name.startswith("ld-")], ["libc.so.6"])

    def test_exports_are_those_of_the_soname(self) -> None:
        exported = self.succeed("nm", "--dynamic", "--defined-only", "--just-symbols",
                                STAGE / "lib/libtrace.so.1").split()
        promised = re.sub("#.*", "", (HERE / "libtrace.so.1.symbols").read_text()).split()
        self.assertCountEqual(exported, promised)
