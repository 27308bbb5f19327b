"""The manual's commands work, the names that it quotes exist, and its links lead somewhere."""

import re
import unittest
from collections.abc import Iterator

import shell
from exceptions import CHANGED, FOREIGN, SKIPPED, Rule
from pages import ROOT, Page, manual
from vocabulary import unknown_words

PAGES = manual()


def first_rule(rules: list[Rule], page: Page, text: str) -> Rule | None:
    return next((rule for rule in rules if rule.applies(page.name, text)), None)


def run(page: Page) -> str:
    commands = []
    for command in page.commands():
        text = command.text
        if skip := first_rule(SKIPPED + FOREIGN, page, text):
            print(f"skipped {page.name}:{command.line}: {text:.50} ({skip.reason})")
            continue
        for rule in CHANGED:
            if rule.applies(page.name, text):
                text = re.sub(rule.pattern, rule.replacement, text)
        commands.append(text)
    if not commands:
        return ""
    print(f"running {page.name}: {len(commands)} commands", flush=True)
    return shell.run(page.name.replace("/", "-"), ['cp -r "$common"/* .', *commands])


def unknown_names(page: Page) -> Iterator[str]:
    for code in [*page.commands(), *page.inline_code()]:
        for word in unknown_words(code.text, not first_rule(FOREIGN, page, code.text)):
            yield f"{page.name}:{code.line}: {word}"


def broken_links(page: Page) -> Iterator[str]:
    for link in page.links():
        name, _, anchor = link.text.partition("#")
        path = (ROOT / page.name).parent / name if name else ROOT / page.name
        if not path.exists() or anchor and anchor not in Page(name, path.read_text()).anchors():
            yield f"{page.name}:{link.line}: {link.text}"


class Manual(unittest.TestCase):
    maxDiff = None

    def test_names_exist(self) -> None:
        self.assertEqual([name for page in PAGES for name in unknown_names(page)], [])

    def test_links_lead_somewhere(self) -> None:
        self.assertEqual([link for page in PAGES for link in broken_links(page)], [])

    def test_the_readme_lists_every_page(self) -> None:
        listed = {link.text for link in PAGES[0].links()}
        self.assertEqual([page.name for page in PAGES[1:] if page.name not in listed], [])

    def test_every_exception_is_needed(self) -> None:
        code = [(page.name, snippet.text)
                for page in PAGES for snippet in [*page.commands(), *page.inline_code()]]
        self.assertEqual([rule for rule in SKIPPED + FOREIGN + CHANGED
                          if not any(rule.applies(*pair) for pair in code)], [])

    def test_faults_in_names_and_links_are_found(self) -> None:
        page = Page("docs/faulty.md", "\n".join([
            "`--by-paths` `trace-ctl stack 1` `trace-ctl list --rate 1`",
            "[a](architecture.md#none)", "",
            "    sudo make instal && TRACE_MOOD=ring ./app",
            "    trace-analyze out.trc \\", "        --tops 3"]))
        self.assertCountEqual([name.split()[1] for name in unknown_names(page)],
                              ["--by-paths", "stack", "--rate", "instal", "TRACE_MOOD", "--tops"])
        self.assertEqual(list(broken_links(page)), ["docs/faulty.md:2: architecture.md#none"])


class Commands(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        if failure := shell.run("common", ["make_common_files"]):
            raise AssertionError(failure)

    def test_commands_work(self) -> None:
        for page in PAGES:
            with self.subTest(page.name):
                if failure := run(page):
                    self.fail(failure)

    def test_the_example_prints_no_compiler_lines(self) -> None:
        # -W makes the example look changed, so that there is something to compile.
        self.assertEqual(shell.run("example", [
            'make -C "$checkout" BUILD="$(realpath --relative-base="$checkout" "$build")" '
            "-W examples/picture.c example >printed",
            "grep insertion_sort printed",
            "expect_status 1 grep finstrument-functions printed"]), "")

    def test_faults_in_commands_are_found(self) -> None:
        for command, complaint in [("trace-analyze --sort speed | cat", "trace-analyze: "),
                                   ("TRACE_MODE=rings ./app", "trace: "),
                                   ("trace-analyse out.trc", "not found")]:
            with self.subTest(command):
                self.assertIn(complaint, run(Page("faulty.md", f"    {command}\n    true")))
