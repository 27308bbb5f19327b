/* Baselines that are summaries or reports, as we write them and as other programs save them. */
#include <string.h>

#include "core/base/array.h"
#include "test/support/compare_support.h"

CLI_SUITE(baseline);

#define CALLS " --fail-if 'calls>+0%'"

static void expect_figures(const char *csv, const char *rows)
{
    write_text("base.csv", csv);
    cli_expect_rows("--diff base.csv --sort name", rows);
}

static void expect_refusal(const char *text, const char *message)
{
    write_text("base.txt", text);
    cli_expect_error("--diff base.txt", message);
}

Test(baseline, every_kind_gives_the_trace_s_diff)
{
    static const char *const WAYS[] = {
        "-o base.json",
        "-o base.csv",
        "--by-path -o base.json",
        "--by-path --percentiles -o base.csv",
        "--format summary -o base.sum",
    };
    save_script("base.trc", "a 10 b 20 ~5 a 30 b 7 . . . c 40 b 1 . . .");
    save_script("out.trc", "a 10 b 90 . d 5 . .");
    for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
        const char *name = strrchr(WAYS[i], ' ') + 1;
        cli_must(cli_text("$ANALYZE base.trc %s", WAYS[i]));
        for (int by_path = 0; by_path <= (i >= 2); by_path++) {
            const char *options = by_path ? "--format csv --by-path" : "--format csv";
            const char *expected = cli_run(cli_text("%s --diff base.trc", options)).out;
            cli_expect_part(expected, "vanished");
            cli_expect_text(cli_run(cli_text("%s --diff %s", options, name)).out, expected);
            cli_expect_text(cli_shell(cli_text("cat %s | $ANALYZE %s --diff -", name, options)).out,
                            expected);
        }
    }
}

Test(baseline, several_runs_in_one_file_count_per_run)
{
    SAVE_RUNS("base", "a 10 . a 10 .", "a 20 . a 20 .", "a 30 . a 30 .");
    save_script("out.trc", "a 10 . a 10 . a 10 .");
    cli_must("$ANALYZE base -o base.json && $ANALYZE base -o base.csv && "
             "$ANALYZE base --format summary -o base.sum && mkdir reports && "
             "for i in 1 2 3; do $ANALYZE base/$i.trc -o reports/$i.json; done");
    static const char *const NAMES[] = {"base.json", "base.csv", "base.sum", "reports"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        cli_expect_rows(cli_text("--diff %s", NAMES[i]),
                        "[{'base_calls': 2, 'calls': 3, 'base_inclusive_ns': 40}]");
}

Test(baseline, spreadsheets_notations)
{
    save_script("out.trc", "a 10 .");
    static const char *const FILES[] = {
        "\ufefffunction,calls,inclusive_ns\r\na,1234,5000000\r\n\r\n,,\r\n",
        "sep=;\nMy baseline;;\n\"Inclusive ns\";Function;Calls;note\n5.000.000;a;1.234;fine\n",
        "function;calls;inclusive_ns;lower_bound\na;1234,00;5,00E+06;FALSCH\n",
        "function,calls,inclusive_ns\n a ,\"1,234\",\"50,00,000.0\"",
        "function\tcalls\tinclusive_ns\ra\t1\u202f234\t5'000'000\r",
        "function,signature,module,calls,inclusive_ns\na,a,app,1.234e3,5e6\nTotal,,,1234,5e6\n",
    };
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        expect_figures(FILES[i], "[{'base_calls': 1234, 'base_inclusive_ns': 5000000,"
                                 "  'base_exclusive_ns': null}]");
    cli_must("$ANALYZE -o out.json && iconv -t UTF-16 out.json > wide.json && "
             "$ANALYZE --format csv | iconv -t UTF-16 > wide.csv");
    expect_gate("--diff wide.json --diff wide.csv" CALLS, 0, NULL);
}

Test(baseline, paths_in_any_order)
{
    save_script("out.trc", "a 10 b 10 . .");
    write_text("base.csv", "function,calls,parent,id\nb,7,1,2\na,1,,1\n");
    cli_expect_rows("--by-path --diff base.csv", "[{'base_calls': 1}, {'base_calls': 7}]");
}

Test(baseline, awkward_names_match_again)
{
    SAVE_CALLED("out.trc", {"=cmd()", .calls = 1}, {"-x", .calls = 2}, {"a;b,\"c\"", .calls = 3},
                {"line\nbreak\xff", .calls = 4});
    cli_must("$ANALYZE -o base.csv && $ANALYZE -o base.json && tr -d \\' < base.csv > bare.csv");
    cli_expect_column("--diff base.csv --diff base.json --diff bare.csv", "status",
                      "same same same same");
    cli_expect_part(cli_run("--diff base.csv --format csv").out, "\n'=cmd(),");
}

Test(baseline, what_cannot_be_read_is_named)
{
    save_script("out.trc", "a 10 .");
    expect_refusal("", "base.txt: it is empty");
    expect_refusal("hello\n", "no CSV report with a column 'function'");
    expect_refusal("function,calls\ncaf\xe9,1\n", "UTF-8");
    expect_refusal("function,calls\n", "no rows");
    expect_refusal("function,module\na,app\n", "neither calls nor times");
    expect_refusal("function,calls,calls\na,1,2\n", "two columns 'calls'");
    expect_refusal("function,calls\na,1\nb,-2\n", "row 3: calls is '-2'");
    expect_refusal("function;calls\na;30.000\n", "'30.000', which can be read in two ways");
    expect_refusal("function,calls\na,1,234\n", "row 2 has 3 cells, but the header has 2");
    expect_refusal("id,parent,function,calls\n2,1,a,1\n", "the row with id 1, is missing");
    expect_refusal("depth,function,calls\n1,a,1\n", "lacks the column 'id' or 'parent'");
    expect_refusal("{\"rows\": [\n<<<<<<< HEAD\n", "line 2 is not valid JSON");
    expect_refusal("{\"format\": 2, \"rows\": []}", "newer trace-analyze");
    expect_refusal("{\"rows\": [{\"function\": \"a\", \"calls\": \"1\"}]}", "must be a number");
}

Test(baseline, other_views_are_refused)
{
    static const char *const VIEWS[] = {"--by-thread", "--by-module", "--callers b", "--slowest b",
                                        "--diff out.trc"};
    save_script("out.trc", "a 10 b 10 . .");
    for (size_t i = 0; i < COUNT_OF(VIEWS); i++) {
        cli_must(
            cli_text("$ANALYZE %s -o base.json && $ANALYZE %s -o base.csv", VIEWS[i], VIEWS[i]));
        cli_expect_error("--diff base.json", "a baseline is --by-function or --by-path");
        cli_expect_error("--diff base.csv", "a baseline is --by-function or --by-path");
    }
    cli_must("$ANALYZE -o base.json");
    cli_expect_error("--diff base.json --by-path", "has no paths");
}

Test(baseline, cut_rows_are_unknown_and_not_new)
{
    save_script("out.trc", "a 100 b 50 . c 10 . .");
    cli_must("$ANALYZE --top 2 -o top.json && $ANALYZE --top 2 -o top.csv && "
             "$ANALYZE --format csv | grep -v ^c, > edited.csv && "
             "$ANALYZE --by-path --top 2 -o paths.json");
    static const char *const BASES[] = {"top.json", "top.csv", "edited.csv",
                                        "paths.json --by-path"};
    for (size_t i = 0; i < COUNT_OF(BASES); i++) {
        cli_expect_column(cli_text("--sort name --diff %s", BASES[i]), "status",
                          "same same unknown");
        expect_gate(cli_text("--diff %s%s", BASES[i], CALLS), 2, "c: cannot tell: rows were cut");
        expect_gate(cli_text("--diff %s --fail-if 'b:calls>+0%%'", BASES[i]), 0, "lacks rows");
    }
    cli_expect_error("--diff paths.json", "do not add up to functions");
}

Test(baseline, missing_figures_do_not_pass)
{
    save_script("out.trc", "a 10 .");
    write_text("base.csv", "function,calls,inclusive_ns\na,1.2E+06,10\n");
    expect_gate("--diff base.csv" CALLS, 2, "the baseline lacks that figure");
    expect_gate("--diff base.csv --fail-if 'p99>+1%'", 2, "percentiles need --percentiles");
    expect_gate("--diff base.csv --fail-if 'inclusive>+1%'", 2, "compare those with --raw");
    expect_gate("--diff base.csv --fail-if 'inclusive>+1%' --raw", 0, "gives no exclusive time");
}

Test(baseline, filters_apply_to_reports_too)
{
    save_script("out.trc", "a 10 b 20 c 30 . . .");
    cli_must("$ANALYZE --by-path -o base.json");
    cli_expect_rows("--by-path --diff base.json --exclude b",
                    "[{'function': 'a', 'status': 'same', 'base_exclusive_ns': null},"
                    " {'function': 'c', 'status': 'same', 'parent': 1}]");
}

Test(baseline, a_mean_of_calls_is_rounded)
{
    static const char *const MEANS[][2] = {
        {"6,5", "calls 1.2 -> 2 "},
        {"7,5", "calls 1.4 -> 2 "},
        {"5,3", "calls 1.7 -> 2 "},
        {"1,30", "calls <0.1 -> 2 "},
        {"59,30", "calls 2.0 -> 2 (+<0.1, +1.7%)"},
    };
    save_script("out.trc", "a 1 . a 1 .");
    for (size_t i = 0; i < COUNT_OF(MEANS); i++) {
        write_text("base.csv", cli_text("function,calls,runs\na,%s\n", MEANS[i][0]));
        expect_gate("--diff base.csv" CALLS, 1, MEANS[i][1]);
    }
}

Test(baseline, a_report_in_its_directory_is_not_replaced)
{
    save_script("out.trc", "a 1 .");
    cli_must("mkdir base && $ANALYZE -o base/1.json && cp base/1.json kept");
    cli_expect_error("--diff base -o base/1.json", "base/1.json is an input");
    cli_must("cmp base/1.json kept");
}
