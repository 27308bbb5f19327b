"""Folded stacks, as flamegraph.pl draws them."""

import re
import unittest
from collections import Counter
from xml.etree import ElementTree

from traces import SELECTIONS, export, run, table

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def boxes(*arguments: str) -> Counter[str]:
    """The widths of all boxes, by name."""
    picture = run("perl", FLAMEGRAPH, "--minwidth", "0", export("out.folded", *arguments))
    widths: Counter[str] = Counter()
    for title in ElementTree.fromstring(picture).findall(".//{*}title"):
        match = re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text or "")
        assert match, title.text
        widths[match[1]] += int(match[2].replace(",", ""))
    return widths


class Folded(unittest.TestCase):
    def test_totals_equal_the_table(self) -> None:
        for selection in (*SELECTIONS, ("summary.trc",)):
            with self.subTest(selection):
                self.assertEqual(boxes(*selection)["all"],
                                 sum(function.own_ns for function in table(*selection).values()))

    def test_awkward_names_are_one_box_each(self) -> None:
        found, expected = boxes("--raw"), table("--raw")
        for name, drawn in (("a;b", "a\\x3bb"), ("phase 2", "'phase 2'"), ("(1) x", "(1) x"),
                            ("two\\x0alines", "two\\x0alines"), ("bad\\xff", "bad\\xff")):
            self.assertEqual(found[drawn], expected[name].whole_ns, name)
