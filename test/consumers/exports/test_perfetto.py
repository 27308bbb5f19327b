"""The timeline, as Perfetto's trace processor reads it."""

import unittest
from collections import Counter

from trace_processor import Row, query
from traces import AWKWARD_NAMES, export, rows, shown_name, table

TREE = "select depth, name, ts, dur from slice where category != 'warning' order by id"
WARNINGS = "select name from slice where category = 'warning'"
CALLS = """select name, count(*) from slice
           where category = 'call' and extract_arg(arg_set_id, 'debug.began_earlier') is null
           group by name"""
ROOT_TIME = """select sum(dur - ifnull(extract_arg(arg_set_id, 'debug.switched_out_ns'), 0)),
               count(*) from slice where category = 'call' and depth = 0"""
LABELLED_TIME = "select sum(dur), count(*) from slice where category = 'labels'"
WAITS = "select ifnull(sum(dur), 0), count(*) from slice where category = 'wait'"
PAIRS = """select caller.name, callee.name, count(*) from slice callee
           left join slice caller on caller.id = callee.parent_id
           where callee.category = 'call' group by 1, 2"""


def load(arguments: tuple[str, ...], *statements: str) -> list[list[Row]]:
    return query(export("out.pftrace", *arguments), *statements)


class Perfetto(unittest.TestCase):
    def assert_sum(self, found: list[Row], expected_ns: int, paths: int) -> None:
        """Each slice's ends are rounded to a nanosecond, and so is each path's total."""
        ((total_ns, count),) = found
        assert isinstance(total_ns, int) and isinstance(count, int)
        self.assertAlmostEqual(total_ns, expected_ns, delta=2 * count + paths)

    def test_totals_equal_the_table(self) -> None:
        for selection in ((), ("--thread", "work*"), ("--focus", "*ping"), ("--exclude", "*spin"),
                          ("--label", "kind=buy"), ("--to", "-3ms")):
            with self.subTest(selection):
                # The function that sets a label was entered without it, so it has no slice.
                all_time = LABELLED_TIME if "--label" in selection else ROOT_TIME
                calls, time, waits = load(selection, CALLS, all_time, WAITS)
                paths = rows("--by-path", *selection)
                self.assertCountEqual(calls, [(name, function.calls) for name, function
                                              in table(*selection).items() if function.calls])
                self.assert_sum(time, sum(row["exclusive_ns"] for row in paths), len(paths))
                # Waits too short to be seen have no slice. Only a window's table is without them.
                paths = rows("--by-path", "--from", "1ns", *selection)
                self.assert_sum(waits, sum(row["waiting_ns"] for row in paths), len(paths))

    def test_structure(self) -> None:
        pairs, threads, labels, tagged, fibers, sources = load(
            (), PAIRS,
            "select thread.name, process.name from thread join process using (upid) where tid != 0",
            "select name, count(*) from slice where category = 'labels' group by name",
            "select distinct extract_arg(arg_set_id, 'debug.label_kind') from slice "
            "where name = 'doze'",
            "select track.name from slice join track on track.id = track_id "
            "where slice.name = 'on_fiber'",
            "select extract_arg(arg_set_id, 'source.file_name'), "
            "extract_arg(arg_set_id, 'source.line_number') from slice where name = 'main'")
        paths = rows("--by-path")
        names = {row["id"]: shown_name(row["function"]) for row in paths}
        expected: Counter[tuple[str | None, str]] = Counter()
        for row in paths:
            expected[names.get(row["parent"]), names[row["id"]]] += row["calls"]
        self.assertCountEqual(pairs, [(*pair, calls) for pair, calls in expected.items()])
        self.assertLessEqual(AWKWARD_NAMES, {callee for _, callee, _ in pairs})
        self.assertCountEqual(threads, [("workload", "workload"), ('work"\\x1ber', "workload")])
        self.assertCountEqual(labels, [("kind=buy", 2), ('kind=sell "\\x0a\\xff', 2)])
        self.assertCountEqual(tagged, [("buy",), ('sell "\\x0a\\xff',)])
        self.assertRegex(str(fibers), r"^\[\('fiber \d+',\)\]$")
        (main,) = (row for row in paths if row["function"] == "main")
        self.assertEqual(sources, [(main["file"], main["line"])])

    def test_nesting_survives_equal_times(self) -> None:
        one_round = [(0, "outer", 0, 30), (1, "instant", 0, 0), (1, "middle", 0, 10),
                     (2, "inner", 0, 10), (2, "instant", 10, 0), (1, "instant", 10, 0),
                     (1, "middle", 10, 20), (2, "inner", 10, 20), (3, "(waiting)", 10, 20)]
        self.assertEqual(load(("ties.trc",), TREE)[0],
                         [(depth, name, start + ts, dur) for start in (0, 30)
                          for depth, name, ts, dur in one_round])

    def test_a_window_clips_calls(self) -> None:
        self.assertEqual(load(("ties.trc", "--from", "15ns", "--to", "25ns"), TREE)[0],
                         [(depth, name, 15, 10) for depth, name
                          in enumerate(("outer", "middle", "inner", "(waiting)"))])

    def test_short_calls_are_left_out_and_the_file_says_so(self) -> None:
        calls, warnings = load(("ties.trc", "--min-time", "15ns"), CALLS, WARNINGS)
        self.assertCountEqual(calls, [("outer", 2), ("middle", 2), ("inner", 2)])
        self.assertIn("shorter than 15 ns, and shows 6 of 16 calls", str(warnings))

    def test_a_stack_deeper_than_the_viewer_nests_is_cut(self) -> None:
        tree, warnings = load(("deep.trc",), TREE, WARNINGS)
        self.assertEqual(tree, [*((i, "down", i, 699 - 2 * i) for i in range(254)),
                                (254, "(waiting)", 299, 100)])
        self.assertIn("46 calls on paths deeper than 254 levels", str(warnings))

    def test_a_gap_has_a_track(self) -> None:
        (found,) = load(("gap.trc",), "select track.name, slice.name, ts, dur from slice "
                        "join track on track.id = track_id where category = 'gap'")
        self.assertEqual(found, [("gaps", "(events dropped)", 10, 50)])

    def test_equal_ids_on_two_hosts_stay_apart(self) -> None:
        found, clock = load(("east.trc", "west.trc"),
                            "select slice.name, depth, utid, upid from slice "
                            "join thread_track on thread_track.id = track_id "
                            "join thread using (utid) order by 1",
                            "select clock_value - ts from clock_snapshot "
                            "where clock_name = 'REALTIME'")
        self.assertEqual([row[:2] for row in found], [("east", 0), ("west", 0)])
        self.assertNotEqual(found[0][2], found[1][2])
        self.assertNotEqual(found[0][3], found[1][3])
        self.assertEqual(clock, [(1700000000000000000,)])

    def test_ranks_are_named_and_lined_up_by_the_wall_clock(self) -> None:
        (found,) = load(("west.trc", "east.trc"),
                        "select ts, dur, process.name from slice "
                        "join thread_track on thread_track.id = track_id "
                        "join thread using (utid) join process using (upid) order by 1")
        self.assertEqual([(ts, dur, str(name)[:11]) for ts, dur, name in found],
                         [(0, 100, "rank 0: app"), (5000, 100, "rank 1: app")])
