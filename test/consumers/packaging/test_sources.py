"""From the tarball and from git, with the sources gone afterwards."""

import shutil
import tarfile
from pathlib import Path

from user import BUILD, EVERY_CALL, VERSION, UserTest, files_in

TARBALL = BUILD / f"trace-{VERSION}.tar.gz"


def lend_objects(build: Path) -> None:
    """Saves compiling them again. They are new, so make takes them for up to date."""
    for name in ("obj/core", "obj/tools", "runtime", "html"):
        for path in (BUILD / name).rglob("*.o"):
            copy = build / path.relative_to(BUILD)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


class Sources(UserTest):
    def unpack(self) -> Path:
        self.succeed("tar", "xf", TARBALL)
        return (self.folder / f"trace-{VERSION}").rename(self.folder / "the sources")

    def repository(self) -> Path:
        """Of the tarball, so that it has the changes that are not committed yet."""
        folder = self.unpack()
        git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=",
               "-c", "commit.gpgsign=false")
        self.succeed(*git, "init", "--quiet", "--initial-branch=main")
        self.succeed(*git, "add", "--all", "--force")
        self.succeed(*git, "commit", "--quiet", "--message=sources")
        return folder

    def install_and_use(self, sources: Path) -> None:
        prefix = self.folder / "prefix"
        lend_objects(sources / "build")
        self.succeed("make", "-s", "-j2", "-C", sources, "install", f"PREFIX={prefix}", "JDK=")
        shutil.rmtree(sources)
        self.use_pkg_config(prefix)
        self.assertEqual(self.attempt("grep", "-rlI", sources, prefix).stdout, "")

    def test_tarball(self) -> None:
        self.install_and_use(self.unpack())

    def test_tarball_packs_itself_again(self) -> None:
        sources = self.unpack()
        self.succeed("make", "-s", "-C", sources, "dist")
        self.assertTrue((sources / "build" / TARBALL.name).read_bytes() == TARBALL.read_bytes())

    def test_tarball_has_no_build_products(self) -> None:
        with tarfile.open(TARBALL) as tarball:
            tops = {Path(name).parts[1] for name in tarball.getnames()}
        self.assertLessEqual({"Makefile", "LICENSE", "CMakeLists.txt"}, tops)
        self.assertFalse(tops & {".git", "build"})

    def test_clone(self) -> None:
        origin = self.repository()
        self.succeed("git", "clone", "--quiet", origin, "clone")
        shutil.rmtree(origin)
        self.install_and_use(self.folder / "clone")

    def test_fetch_content(self) -> None:
        origin = self.repository()
        objects = self.folder / "cmake build/_deps/trace-build/objects"
        lend_objects(objects)
        # They have to be newer than a clone that is yet to be made.
        self.succeed("find", objects, "-name", "*.o", "-exec", "touch", "-d", "1 hour", "{}", "+")
        self.assertEqual(self.cmake_calls(f"GIT_URL={origin.as_uri()}"), EVERY_CALL)
        fetched = self.folder / "cmake build/_deps/trace-src"
        self.assertEqual(self.succeed("git", "-C", fetched, "status", "-s", "--ignored"), "")
        self.assertIn("lib/libtrace.so.1", files_in(objects))
        for sources in (origin, fetched):
            shutil.rmtree(sources)
        self.assertEqual(self.traced_calls(objects.parent / "prefix", "cmake build/app"),
                         EVERY_CALL)
