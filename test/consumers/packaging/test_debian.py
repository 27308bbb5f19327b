"""The Debian package, and living beside Debian's unrelated libtrace3 and libtrace3-dev."""

import re
import shutil
from pathlib import Path

from user import BUILD, EVERY_CALL, STAGE, VERSION, UserTest, broken_links, files_in

OTHERS = (BUILD / "libtrace3/libtrace3", BUILD / "libtrace3/libtrace3-dev")


class Debian(UserTest):
    def setUp(self) -> None:
        super().setUp()
        architecture = self.succeed("dpkg", "--print-architecture").strip()
        self.package = BUILD / f"trace_{VERSION}_{architecture}.deb"
        self.root = self.folder / "root"
        self.usr = self.root / "usr"
        self.libraries = self.usr / "lib" / self.succeed("cc", "-print-multiarch").strip()

    def add_libtrace3(self) -> None:
        for other in OTHERS:
            shutil.copytree(other, self.root, symlinks=True, dirs_exist_ok=True)

    def contents(self) -> dict[str, bytes]:
        return {name: (self.root / name).read_bytes() for name in files_in(self.root)}

    def test_package_beside_libtrace3(self) -> None:
        self.succeed("dpkg-deb", "--extract", self.package, self.root)
        for other in OTHERS:
            self.assertEqual(files_in(self.root) & files_in(other), set())
        self.add_libtrace3()
        # The compiler's own order of folders, under the private root.
        line = re.findall("libraries: =(.*)", self.succeed("cc", "-print-search-dirs"))[0]
        search = [f"-L{self.root}{Path(folder).resolve()}" for folder in line.split(":")]
        for flags in ((), ("-static",)):
            self.compile("-finstrument-functions", f"-I{self.usr}/include", *search, "-ltrace",
                         *flags)
            self.assertEqual(self.traced_calls(self.usr, LD_LIBRARY_PATH=self.libraries),
                             EVERY_CALL)
        self.assertEqual(self.cmake_calls(f"CMAKE_PREFIX_PATH={self.usr}"), EVERY_CALL)

        (self.folder / "capture.c").write_text("void trace_create(void);\n"
                                               "int main(void) { trace_create(); }\n")
        self.succeed("cc", "capture.c", *search, "-l:libtrace.so.3", "-Wl,--allow-shlib-undefined")
        self.assertIn("[libtrace.so.3]", self.succeed("readelf", "--dynamic", "a.out"))

    def test_package_depends_on_every_library_that_it_loads(self) -> None:
        self.succeed("dpkg-deb", "--extract", self.package, self.root)
        depends = self.succeed("dpkg-deb", "--field", self.package, "Depends")
        dynamic = self.succeed("readelf", "--dynamic", *self.usr.glob("bin/*"),
                               self.libraries / "libtrace.so.1")
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic))
        self.assertIn("libdw.so.1", needed)
        owners = self.succeed("dpkg", "--search", *(f"*/{self.libraries.name}/{name}"
                                                    for name in needed))
        self.assertLessEqual(set(re.findall("^[^:]+", owners, re.MULTILINE)),
                             set(re.findall(r"(?:^|, )([^\s,]+)", depends)))
        self.assertNotIn("rpath", (self.libraries / "pkgconfig/trace.pc").read_text())

    def test_the_manual_is_whole(self) -> None:
        self.succeed("dpkg-deb", "--extract", self.package, self.root)
        self.assertEqual(broken_links(self.usr), [])

    def test_lintian_misses_only_an_address(self) -> None:
        report = self.succeed("lintian", "--allow-root", "--fail-on", "none", self.package)
        self.assertLessEqual(set(re.findall(r"^[EW]: trace: (\S+)", report, re.MULTILINE)),
                             {"malformed-contact", "bogus-mail-host-in-debian-changelog"}, report)

    def test_install_refuses_to_replace_libtrace3(self) -> None:
        self.add_libtrace3()
        before = self.contents()
        self.refuse("libtrace3-dev", *self.make_command("-j4", "install", f"PREFIX={self.usr}"))
        self.assertTrue(self.contents() == before)

    def test_uninstall_spares_libtrace3_that_came_later(self) -> None:
        self.succeed(*self.make_command("install", f"PREFIX={self.usr}"))
        (self.usr / "lib/libtrace.so").unlink()
        self.add_libtrace3()
        self.succeed(*self.make_command("uninstall", f"PREFIX={self.usr}"))
        self.assertEqual(files_in(self.root), files_in(OTHERS[0]) | files_in(OTHERS[1]))

    def test_install_warns_where_libtrace3_comes_first(self) -> None:
        self.add_libtrace3()
        install = self.make_command("install-runtime", f"PREFIX={self.usr}/local")
        self.assertNotIn("plain -ltrace", self.attempt(*install).stderr)
        result = self.attempt(*install, f"CC=cc -B{self.usr}/lib")
        self.assertEqual(result.returncode, 0)
        self.assertIn(f"a plain -ltrace finds {self.usr}/lib/libtrace.so", result.stderr)

    def test_pkg_config_wins_over_libtrace3(self) -> None:
        self.add_libtrace3()
        flags = self.succeed("pkg-config", "--cflags", "--libs", "trace",
                             PKG_CONFIG_LIBDIR=STAGE / "lib/pkgconfig").split()
        self.compile(f"-B{self.usr}/lib", *flags)
        self.assertEqual(self.traced_calls(STAGE), EVERY_CALL)
