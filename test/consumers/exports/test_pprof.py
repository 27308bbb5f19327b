"""The profile, as pprof reads it and as protoc decodes it by profile.proto."""

import gzip
import re
import unittest
from pathlib import Path

from traces import AWKWARD_NAMES, HERE, SELECTIONS, TOOLS, export, rows, run, table, times

PROTO = Path("/usr/share/gocode/src/github.com/google/pprof/proto/profile.proto")


def pprof(*arguments: str | Path) -> str:
    return run("go", "tool", "pprof", *arguments).decode()


def top(*arguments: str | Path) -> dict[str, tuple[int, int]]:
    """The flat and the cumulative value of each function."""
    text = pprof("-top", "-nodefraction=0", *arguments)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name
            in re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", text, re.M)}


class Pprof(unittest.TestCase):
    def test_totals_equal_the_table(self) -> None:
        for selection in (*SELECTIONS, ("summary.trc",)):
            with self.subTest(selection):
                file = export("out.pprof", *selection)
                self.assertEqual(top("-unit=ns", file), times(*selection))
                calls = top("-sample_index=calls", file)
                self.assertEqual({name: flat for name, (flat, _) in calls.items() if flat},
                                 {name: function.calls for name, function
                                  in table(*selection).items() if function.calls})

    def test_one_file_has_both_times(self) -> None:
        self.assertEqual(top("-unit=ns", "-sample_index=running", export("out.pprof")),
                         times("--running"))

    def test_labels_select_in_pprof(self) -> None:
        found = top("-sample_index=calls", "-tagfocus=kind=buy", export("out.pprof"))
        self.assertEqual((found["ping"][0], found["doze"][0]), (10, 2))

    def test_files_merge(self) -> None:
        found = top("-sample_index=calls", export("a.pprof"), export("b.pb.gz", "summary.trc"))
        self.assertEqual(found["fibonacci"][0], 2 * 177)
        self.assertLessEqual(AWKWARD_NAMES, found.keys())

    def test_mappings_and_sources(self) -> None:
        text = pprof("-raw", export("out.pprof"))
        notes = run("readelf", "--notes", TOOLS / "workload").decode()
        (build_id,) = re.findall(r"Build ID: (\w+)", notes)
        self.assertRegex(text, rf"Mappings\n1: \S+ {re.escape(str(TOOLS))}/workload {build_id} ")
        (line,) = (row["line"] for row in rows() if row["function"].endswith("doze"))
        self.assertIn(f" M=1 doze {HERE}/workload.cc:{line} ", text)

    def test_it_follows_the_schema(self) -> None:
        text = run("protoc", f"-I{PROTO.parent}", "--decode=perftools.profiles.Profile", PROTO,
                   stdin=gzip.decompress(export("out.pprof", "--depth", "3").read_bytes())).decode()
        self.assertNotRegex(text, r"(?m)^ *\d+[: ]", "a field that the schema lacks")
        self.assertEqual(re.findall(r"string_table: (.*)", text)[0], '""')
        self.assertIn('string_table: "the export leaves out ', text)
