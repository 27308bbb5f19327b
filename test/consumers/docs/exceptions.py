"""Every way in which the test departs from a page. What no rule names runs as it is written.

A rule is a glob of pages, a regular expression, and a reason. An unused one fails the test.
"""

from dataclasses import dataclass
from fnmatch import fnmatch
from re import search


@dataclass(frozen=True)
class Rule:
    pages: str
    pattern: str
    reason: str
    replacement: str = ""

    def applies(self, page: str, text: str) -> bool:
        return fnmatch(page, self.pages) and bool(search(self.pattern, text))


# These are not run. Their options, settings and make targets must still exist.
SKIPPED = [
    Rule("*", r"^(sudo )?apt(-get)? ", "needs the package mirror"),
    Rule("*", r"^sudo ", "changes the system"),
    Rule("*", r"^make (test|bench|fuzz)\b", "a suite of its own"),
    Rule("*", r"\[OPTION\.\.\.\]", "a synopsis"),
    Rule("*/windows.md", r"", "needs Windows; `make test-wine` has its like"),
    Rule("*/exports.md", r"flamegraph\.pl|^go tool", "`make test-exports` has these readers"),
]

# Nor are these, and their make targets are not ours.
FOREIGN = [
    Rule("*/getting-started.md", r"^(cd|make|cmake|python3|\./configure) ",
         "needs another project's sources"),
]

CHANGED = [
    Rule("*", r"/usr/local\b", "the staged installation", "$stage"),
    Rule("*", r"^make (-j4 )?example$", "in the checkout",
         'make -C "$checkout" BUILD="$(realpath --relative-base="$checkout" "$build")" example'),
    Rule("*", r"\./server &", "a server that lasts", "./server 100000 & await_server"),
    Rule("README.md", r"^(?=trace-ctl stacks PID)", "a process to look at",
         "TRACE_OUT=server.trc ./server 100000 & await_server; "),
    Rule("*", r"\bPID\b", "the page's server", "$!"),
    Rule("*/getting-started.md", r"build/ninja .*", "our program for theirs", "./app"),
    Rule("*/getting-started.md", r"RealDiskInterface::Stat", "our function for theirs",
         "handle_order"),
    Rule("*/trace-ctl.md", r"^(trace-ctl top .*)", "it would wait for Ctrl-C", r"\1 --count 1"),
    Rule("*/trace-ctl.md", r"(?<=--for )10s|(?<=sleep )10", "less waiting", "0.5s"),
    Rule("*/reports.md", r"\d{4}-\d\d-\d\dT\S+", "a moment of this trace", '"$(first_moment)"'),
    Rule("*/comparisons.md", r"(.*'inclusive>.*)", "noise may breach a rule on time",
         r"\1 || [ $? = 1 ]"),
    Rule("*/languages.md", r"^(?=cc )", "the examples' files", "prepare_languages; "),
    Rule("*/captures.md", r"^(cc .*)", "a suite, and a run of it for the later commands",
         r"prepare_unit_tests; \1; ./parser_test; trace-analyze traces -o baseline.json"),
]
