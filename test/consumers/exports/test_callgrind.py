"""The call graph, as callgrind_annotate adds it up."""

import re
import unittest

from traces import AWKWARD_NAMES, HERE, SELECTIONS, export, run, table

FIGURE = r" *([\d,]+|\.)"


def annotate(*arguments: str) -> str:
    """Runs it where users do: in the source tree."""
    return run("callgrind_annotate", "--threshold=100", "--show-percs=no", *arguments,
               cwd=HERE).decode()


def functions(*arguments: str) -> dict[str, tuple[int, int]]:
    """The selected time and the calls of each function."""
    return {name: (int(time.replace(",", "")), int(calls.replace(",", "").replace(".", "0")))
            for time, _, calls, name
            in re.findall(rf"^{FIGURE} {FIGURE} {FIGURE} +\S+?:(.*) \[.*\]$",
                          annotate("--auto=no", "--sort=Calls:100,Wall_ns:100", *arguments), re.M)}


class Callgrind(unittest.TestCase):
    def test_totals_equal_the_table_under_recursion_too(self) -> None:
        for selection in (*SELECTIONS, ("summary.trc",)):
            with self.subTest(selection):
                file, expected = str(export("out.callgrind", *selection)), table(*selection)
                own, whole = functions(file), functions("--inclusive=yes", file)
                for name, function in expected.items():
                    self.assertEqual(own.get(name, (0, 0)), (function.own_ns, function.calls), name)
                    self.assertEqual(whole.get(name, (0, 0))[0], function.whole_ns, name)
                self.assertEqual(whole["(all)"], (sum(f.own_ns for f in expected.values()),
                                                  sum(f.calls for f in expected.values())))

    def test_names_counts_and_source_lines(self) -> None:
        file = str(export("callgrind.out.1"))
        self.assertLessEqual(AWKWARD_NAMES, functions(file).keys())
        text = annotate("--auto=yes", file)
        self.assertRegex(text, r" 177 +int fibonacci\(int n\)\n")
        self.assertRegex(text, r"=> \S+workload.cc:fibonacci \(176x\)")
