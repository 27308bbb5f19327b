"""The call tree, as speedscope's schema and its importer see it."""

import json
import sys
import unittest
from pathlib import Path
from typing import Any

from traces import AWKWARD_NAMES, HERE, SELECTIONS, TOOLS, export, run, shown_name, times

RELEASE = TOOLS / "node/node_modules/speedscope/dist/release"


def read(file: Path) -> Any:
    return json.loads(run("node", HERE / "speedscope_import.mjs", RELEASE, file))


class Speedscope(unittest.TestCase):
    def test_it_follows_the_schema(self) -> None:
        run(sys.executable, "-m", "jsonschema", "-i", export("out.speedscope.json"),
            RELEASE / "file-format-schema.json", quiet=False)

    def test_totals_equal_the_table(self) -> None:
        for selection in (*SELECTIONS, ("summary.trc",)):
            with self.subTest(selection):
                profile = read(export("out.speedscope.json", *selection))
                expected = times(*selection)
                self.assertEqual({shown_name(frame["name"]): (frame["own"], frame["whole"])
                                  for frame in profile["frames"]}, expected)
                self.assertEqual(profile["total"], sum(own for own, _ in expected.values()))

    def test_names_and_sources(self) -> None:
        frames = {shown_name(frame["name"]): frame
                  for frame in read(export("out.speedscope.json", "--raw"))["frames"]}
        self.assertLessEqual(AWKWARD_NAMES, frames.keys())
        lines = Path(frames["doze"]["file"]).read_text().splitlines()
        self.assertEqual(lines[frames["doze"]["line"] - 1], "void doze()")
