"""Finds the commands, inline code, links and headings of a Markdown page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]

# Blocks do not name their language. One line that starts like this makes a block a shell's.
COMMAND = re.compile(r"""(\w+=('[^']*'|\S*)\ +)*
    (trace-[a-z]+|\.[/\\]\S+|sudo|make|cmake|meson|git|tar|cd|export|man|pkg-config|apt(-get)?|dpkg
    |cc|c\+\+|(\S+-)?(gcc|g\+\+)|clang(\+\+|-cl)?|cl|java|fpc|wine|python3|examples/\S+
    |mpicc|mpirun|sbatch)
    (\.exe)?(\ |$)""", re.VERBOSE)
PROMPT = "$ "
FENCE = "```"


@dataclass(frozen=True)
class Snippet:
    line: int
    text: str


class Page:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.prose: list[Snippet] = []
        self.blocks: list[list[Snippet]] = [[]]
        is_fenced, follows_prose = False, False
        for number, line in enumerate(text.splitlines(), 1):
            if line.startswith(FENCE):
                is_fenced = not is_fenced
                self.blocks.append([])
            elif not line.strip():
                follows_prose = False
            elif is_fenced or (line.startswith("    ") and not follows_prose):
                self.blocks[-1].append(Snippet(number, line.strip()))
            else:
                follows_prose = True
                self.prose.append(Snippet(number, line))
                self.blocks.append([])

    def commands(self) -> Iterator[Snippet]:
        """Those of the blocks, and those in tables that are whole commands, in the page's order."""
        found = [command for block in self.blocks for command in block_commands(block)]
        for row in self.prose:
            cell = re.fullmatch(r"\|[^|]*\? \|(.*)\|", row.text)
            found += [Snippet(row.line, text) for text in spans(cell[1] if cell else "")
                      if COMMAND.match(text)]
        yield from sorted(found, key=lambda command: command.line)

    def inline_code(self) -> Iterator[Snippet]:
        for row in self.prose:
            yield from (Snippet(row.line, text) for text in spans(row.text))

    def links(self) -> Iterator[Snippet]:
        """The targets inside this repository."""
        for row in self.prose:
            for target in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`]*`", "", row.text)):
                yield Snippet(row.line, target)

    def anchors(self) -> set[str]:
        return {re.sub(r"[^\w -]", "", row.text.lstrip("# ").lower()).replace(" ", "-")
                for row in self.prose if row.text.startswith("#")}


def spans(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)


def block_commands(block: list[Snippet]) -> Iterator[Snippet]:
    """In a block with prompts, other lines are output. A loop is one command, `a && b` two."""
    if any(row.text.startswith(PROMPT) for row in block):
        block = [Snippet(row.line, row.text.removeprefix(PROMPT))
                 for row in block if row.text.startswith(PROMPT)]
    elif not any(COMMAND.match(row.text) for row in block):
        return
    rows = iter(block)
    for first in rows:
        text = first.text
        while text.endswith(("\\", " ^")):
            text = text[:-1] + next(rows).text
        if text.startswith("for "):
            while not text.endswith("done"):
                text += "\n" + next(rows).text
            yield Snippet(first.line, text)
        elif text := re.sub(r"(^|\s+)#.*", "", text):
            yield from (Snippet(first.line, part) for part in text.split(" && "))


def manual() -> list[Page]:
    return [Page(str(path.relative_to(ROOT)), path.read_text())
            for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]
