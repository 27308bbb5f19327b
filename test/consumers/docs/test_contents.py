"""The manual stays short, and the tables that it shares with the code are current."""

import re
import subprocess
import unittest
from tempfile import TemporaryDirectory

from pages import ROOT, manual
from shell import BUILD, ENVIRONMENT, STAGE

MOST_WORDS_A_PAGE = 2500
GUIDE_WORDS_LIMIT = 8000

TEXTS = {page.name: page.text for page in manual()}


def documented_settings() -> dict[str, tuple[str, str]]:
    """The meaning and the default of each."""
    rows = re.findall(r"^\| `(TRACE_\w+)` \| (.*) \| (.*) \|$", TEXTS["docs/reference/settings.md"],
                      re.MULTILINE)
    return {name: (meaning, default) for name, meaning, default in rows}


def runtime_settings() -> set[str]:
    """The names in the runtime's table, which are its only strings of this form."""
    strings = subprocess.run(["readelf", "-p", ".rodata", STAGE / "lib/libtrace.so.1"],
                             capture_output=True, text=True, errors="replace", check=True).stdout
    return set(re.findall(r"\bTRACE_[A-Z][A-Z_]*$", strings, re.MULTILINE))


def runtime_choices() -> dict[str, list[str]]:
    """The runtime answers a bad value with the setting's choices, the default first."""
    with TemporaryDirectory() as folder:
        complaints = subprocess.run([BUILD / "examples/picture"], cwd=folder,
                                    env=ENVIRONMENT | dict.fromkeys(runtime_settings(), "wrong"),
                                    capture_output=True, text=True, check=True).stderr
    return {name: choices.split(", ")
            for name, choices in re.findall(r"(TRACE_\w+)=wrong .* one of (.*)", complaints)}


def packages_of_ci(name: str) -> list[str]:
    lists = re.findall(r"^(\w+)=\(([^)]*)\)", (ROOT / ".ci/run").read_text(), re.MULTILINE)
    return str(dict(lists)[name]).split()


class Length(unittest.TestCase):
    def test_no_page_is_too_long(self) -> None:
        self.assertEqual({name: len(text.split()) for name, text in TEXTS.items()
                          if len(text.split()) > MOST_WORDS_A_PAGE}, {})

    def test_the_guide_is_short(self) -> None:
        guide = [text for name, text in TEXTS.items() if name.startswith("docs/guide/")]
        self.assertTrue(guide)
        self.assertLess(sum(len(text.split()) for text in guide), GUIDE_WORDS_LIMIT)


class Map(unittest.TestCase):
    def test_the_named_sources_exist(self) -> None:
        text = TEXTS["docs/architecture.md"] + TEXTS["docs/contributing/design.md"]
        paths = set(re.findall(r"`((?:core|runtime|tools|test)/[a-z_0-9/.S]*)`", text))
        self.assertGreater(len(paths), 40)
        self.assertEqual({path for path in paths if not (ROOT / path).exists()}, set())


class Tables(unittest.TestCase):
    maxDiff = None

    def test_the_options_are_those_of_the_help(self) -> None:
        self.assertEqual(TEXTS["docs/reference/options.md"],
                         (BUILD / "manual/options.md").read_text(), "run `make update-docs`")

    def test_the_settings_are_those_of_the_runtime(self) -> None:
        self.assertEqual(set(documented_settings()), runtime_settings())

    def test_the_settings_have_the_choices_of_the_runtime(self) -> None:
        settings = runtime_choices()
        self.assertIn("TRACE_MODE", settings)
        for name, choices in settings.items():
            with self.subTest(name):
                meaning, default = documented_settings()[name]
                self.assertEqual(set(re.findall(r"`(\w+)`", meaning)), set(choices))
                self.assertEqual(default, f"`{choices[0]}`")

    def test_the_readme_installs_the_packages_of_ci(self) -> None:
        commands = re.findall(r"apt-get install ([^>&]*)", TEXTS["README.md"])
        self.assertEqual([[word for word in command.split() if word[0].isalpha()]
                          for command in commands],
                         [packages_of_ci("build"),
                          packages_of_ci("build") + packages_of_ci("test")])
