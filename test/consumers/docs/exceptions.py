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
    Rule("*/windows*.md", r"", "needs Windows; `make test-wine` has its like"),
    Rule("*/exports.md", r"flamegraph\.pl|^go tool", "`make test-exports` has these readers"),
]

# Nor are these, and their make targets are not ours.
FOREIGN = [
    Rule("*/getting-started.md", r"^(make|cmake|\./configure) ", "needs the reader's project"),
    Rule("*/hot-spot.md", r"^(cd|cmake|python3) ", "needs Ninja's sources"),
    Rule("*/jobs.md", r" lmp ", "needs LAMMPS"),
]

CHANGED = [
    Rule("*", r"/usr/local\b", "the staged installation", "$stage"),
    Rule("*", r"^make (-j4 )?example$", "in the checkout",
         'make -C "$checkout" BUILD="$(realpath --relative-base="$checkout" "$build")" example'),
    Rule("*", r"\./server &", "a server that lasts", "./server 100000 & await_server"),
    Rule("README.md", r"^(?=trace-ctl stacks PID)", "a process to look at",
         "TRACE_OUT=server.trc ./server 100000 & await_server; "),
    Rule("*", r"\bPID\b", "the page's server", "$!"),
    Rule("*/hot-spot.md", r"build/ninja .*", "our program for theirs", "./app"),
    Rule("*/hot-spot.md", r"RealDiskInterface::Stat", "our function for theirs", "handle_order"),
    Rule("*/guide/sampling.md", r"^(?=trace-ctl sample -o)", "a smaller query",
         "echo 'select count(*) from generate_series(1, 5000000) where hex(value) > 5;' "
         ">query.sql; "),
    Rule("*/guide/sampling.md", r"^(trace-ctl sample \S+ --for) 10s", "a process, and less waiting",
         r"sleep 100 & \1 0.1s"),
    Rule("*/trace-ctl.md", r"^(trace-ctl top .*)", "it would wait for Ctrl-C", r"\1 --count 1"),
    Rule("*/trace-ctl.md", r"(?<=--for )10s|(?<=sleep )10", "less waiting", "0.5s"),
    Rule("*/trace-analyze.md", r"\d{4}-\d\d-\d\dT\S+", "a moment of this trace",
         '"$(first_moment)"'),
    Rule("*/regressions.md", r"(.*'calls>.*)", "the gate has to fail", r"expect_status 1 \1"),
    Rule("*/regressions.md", r"(.*:inclusive>.*)", "noise may hide a change of time",
         r"\1 || [ $? = 1 ]"),
    Rule("*/unit-tests.md", r"(.*\./duplicates_test)", "the test has to fail",
         r"expect_status 1 env \1"),
    Rule("*/processes.md", r"(.* crash)$", "it has to abort", r"expect_status 134 env \1"),
    Rule("README.md", r"^mpirun .*", "a solver, and another name for its traces",
         r"mpicc examples/solver.c -o solver; TRACE_OUT=job.trc \g<0>"),
    Rule("*/guide/[os]*.md", r"(.*run\.sh \S+ \S+)", "an earlier page's server, and less waiting",
         r"use_order_server; \1 20000 100000"),
    Rule("*/servers.md", r"\./server 7000 &", "any free port", "./server >port & await_port"),
    Rule("*/servers.md", r"(?<=\./client )7000", "that port", '"$(await_port)"'),
    Rule("*/languages.md", r"^(?=fpc )", "the examples' files", "prepare_languages; "),
    Rule("*/java.md", r"^(?=cc )", "the examples' files", "prepare_languages; "),
    Rule("*/java.md", r"-jar shop\.jar", "a JVM without the reader's program", "-version"),
    Rule("*/captures.md", r"^(cc .*)", "a suite, and a run of it for the later commands",
         r"prepare_unit_tests; \1; ./parser_test; trace-analyze traces -o baseline.json"),
]
