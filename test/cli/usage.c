/* The command line: files, help, wrong calls, warnings and the exit status. */
#include "core/base/array.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/output/formats.h"
#include "tools/analysis/report/heading.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/views/views.h"
#include "tools/analyze/options.h"

CLI_SUITE(cli_usage);

static void expect_fields_in(const char *manual, const struct field *set)
{
    for (const struct field *field = set; field && field->name; field++)
        cli_expect_part(manual, cli_text("`%s`", field->name));
}

Test(cli_usage, help_and_the_manual_name_every_view_option_and_field)
{
    struct cli_result help = cli_run("--help");
    const char *views = cli_read_file(TEST_SOURCE_DIR "/docs/reference/reports.md");
    const char *manual = cli_read_file(TEST_SOURCE_DIR "/docs/reference/json.md");
    cr_expect(help.status == 0);
    cli_expect_text(cli_run("-h").out, help.out);
    for (const struct view *const *view = VIEWS; *view; view++) {
        cli_expect_part(help.out, cli_text("--%s ", (*view)->name));
        cli_expect_part(views, cli_text("`--%s", (*view)->name));
        for (size_t i = 0; i < VIEW_MAX_FIELD_SETS; i++) {
            expect_fields_in(manual, (*view)->fields[i]);
            expect_fields_in(manual, (*view)->inner_fields[i]);
        }
        expect_fields_in(manual, (*view)->heading);
    }
    expect_fields_in(manual, PERCENTILE_FIELDS);
    for (const struct field *field = HEADING_FIELDS; field->name; field++)
        cli_expect_part(manual, field->name);
    for (const struct option *option = OPTIONS; option->name; option++)
        cli_expect_part(help.out, cli_text("--%s ", option->name));
    for (const struct format *const *format = FORMATS; *format; format++)
        cli_expect_part(help.out, (*format)->name);
    for (const char *line = help.out; *line; line = strchr(line, '\n') + 1)
        cr_expect(strcspn(line, "\n") < 80, "too long: %.90s", line);
}

Test(cli_usage, version)
{
    cli_expect_text(cli_run("--version").out, "trace-analyze " TRACE_VERSION "\n");
}

Test(cli_usage, a_mistyped_word_suggests_the_right_one)
{
    cli_expect_error("--by-fucntion",
                     "unknown option '--by-fucntion'; did you mean '--by-function'?");
    cli_expect_error("--by_path", "did you mean '--by-path'?");
    cli_expect_error("--threads", "did you mean '--thread'?");
    cli_expect_error("--modules", "did you mean '--by-module'?");
    cli_expect_error("-top 3", "did you mean '--top'?");
    cli_expect_error("--Fromat=json", "unknown option '--Fromat'; did you mean '--format'?");
    cli_expect_error("--json", "unknown option '--json'; did you mean '--format json'?");
    cli_expect_error("--zebra", "unknown option '--zebra'; --help lists them");
    cli_expect_error("--format jsno", "html or summary, not 'jsno'; did you mean 'json'?");
    cli_expect_error("--sort excl", "did you mean 'exclusive'?");
    cli_expect_error("--sort colour", "name, min, p50, p90, p99, p99.9 or max, not 'colour'\n");
}

Test(cli_usage, wrong_values)
{
    cli_expect_error("--top", "--top needs a value: --top N");
    cli_expect_error("--exclude --by-path", "--exclude needs a value");
    cli_expect_error("--top -1", "--top takes a number of rows or 'all', not '-1'");
    cli_expect_error("--top=", "not ''");
    cli_expect_error("--depth 0", "--depth takes a number of levels from 1, not '0'");
    cli_expect_error("--min-time 5", "--min-time takes a duration such as 250ns or 1.5ms, not '5'");
    cli_expect_error("--raw=no", "--raw takes no value");
    cli_expect_error("--info=x", "--info takes no value");
    cli_expect_error("--info --stacks", "--info and --stacks are both views");
    cli_expect_error("--exclude @absent", "--exclude cannot read absent: No such file");
    cli_expect_error("--include @.", "--include cannot read .: Is a directory");
    cli_expect_error("--include ' ; '", "has no pattern");
    cli_expect_error("--callers", "--callers needs a value: --callers PATTERN");
    cli_expect_error("--callers a --callers b", "--callers is given twice");
    cli_expect_error("--focus ''", "has no pattern");
    cli_expect_error("--label type", "--label takes KEY=VALUE, not 'type'");
    cli_expect_error("--thread=", "--thread takes an id or a name");
    cli_expect_error("--source-map /src", "--source-map takes OLD=NEW");
    cli_expect_error("--by-thread --sort p99", "--by-thread has no percentiles to sort by");
    cli_expect_error("--by-thread -o r.folded", "--format folded holds all call paths");
    cli_expect_error("--symbols absent", "--symbols cannot read absent: No such file");
}

Test(cli_usage, files_that_give_no_report)
{
    cli_expect_error("", "out.trc");
    cli_must(": > a; echo 'a long enough line of plain text' > b");
    cli_expect_error("a", "empty");
    cli_expect_error("b", "not a trace");
    cli_expect_error("$ANALYZE", "not a trace file but a program or library; name the trace");
    cli_must("gzip -c b > b.gz");
    cli_expect_error("b.gz", "not a trace file but a compressed one; unpack it first");
    struct buffer newer = {0};
    file_header_write(&newer, FORMAT_VERSION + 1);
    builder_write_file("c", buffer_span(&newer));
    buffer_deinit(&newer);
    cli_expect_error("c", "version");
}

Test(cli_usage, a_trace_may_come_from_stdin_or_start_with_a_dash)
{
    cli_save(cli_sample(), "-x.trc");
    cli_expect_column("--top 1 -- -x.trc", "function", "emit");
    cli_expect_column("--top 1 - < ./-x.trc", "function", "emit");
}

Test(cli_usage, the_extension_chooses_the_format)
{
    cli_save(cli_sample(), "out.trc");
    cli_must("$ANALYZE -o r.JSON && $ANALYZE -or.csv && $ANALYZE --output=r && "
             "$ANALYZE -o forced.json --format csv");
    cli_expect_text(cli_read_file(".out"), "");
    cli_expect_text(cli_read_file("r.JSON"), cli_run("--format json").out);
    cli_expect_text(cli_read_file("r.csv"), cli_run("--format csv").out);
    cli_expect_text(cli_read_file("forced.json"), cli_read_file("r.csv"));
    cli_expect_text(cli_read_file("r"), cli_run("-o -").out);
    cli_expect_error("-o r.xlsx", "no format goes by the extension of r.xlsx");
}

Test(cli_usage, exports_go_by_their_usual_names)
{
    static const char *const CASES[][2] = {
        {"r.speedscope.json", "speedscope"}, {"r.pb.gz", "pprof"}, {"r.pprof", "pprof"},
        {"r.perfetto-trace", "perfetto"},    {"r.HTM", "html"},    {"r.folded", "folded"},
        {"callgrind.out.12", "callgrind"},   {"r.trc", "summary"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cli_expect_error(cli_text("--info -o %s", CASES[i][0]),
                         cli_text("--format %s holds all call paths", CASES[i][1]));
    cli_expect_part(cli_in_terminal(80, 24, "! $ANALYZE --format pprof"), "is not text");
}

Test(cli_usage, a_summary_replaces_only_a_finished_summary_that_is_no_input)
{
    cli_save(cli_sample(), "out.trc");
    cli_must("mkdir all && cp out.trc events.trc && $ANALYZE -o all/sum.trc && "
             "$ANALYZE -o all/sum.trc && cp all/sum.trc kept");
    cli_expect_error("-o events.trc", "events.trc is a trace");
    cli_expect_error("-o all/sum.trc --format json", "all/sum.trc is a trace");
    cli_expect_error("all/sum.trc -o all/sum.trc", "all/sum.trc is an input");
    cli_expect_error("all -o all/sum.trc", "all/sum.trc is an input");
    cli_must(": > all/sum.trc.live");
    cli_expect_error("-o all/sum.trc", "all/sum.trc is a trace");
    cli_must("cmp out.trc events.trc && cmp all/sum.trc kept");
}

Test(cli_usage, a_failed_write_leaves_the_earlier_file)
{
    cli_save(cli_sample(), "out.trc");
    cli_must("echo kept > r.json && chmod 640 r.json && ln -s r.json link.json");
    cr_expect(cli_shell("ulimit -f 1; $ANALYZE -o r.json").status == 2);
    cli_expect_text(cli_shell("cat r.json; ls").out, "kept\nlink.json\nout.trc\nr.json\n");

    cli_must("$ANALYZE -o link.json && test -L link.json");
    cli_expect_text(cli_read_file("r.json"), cli_run("--format json").out);
    cli_expect_text(cli_shell("stat -c %a r.json").out, "640\n");
    cli_expect_text(cli_run("-o /dev/stdout").out, cli_run("").out);
}

Test(cli_usage, output_never_replaces_a_trace)
{
    cli_save(cli_sample(), "out.trc");
    cli_must("cp out.trc copy && ln -s out.trc link.json && echo kept > old.txt");
    cli_expect_error("-o out.trc --format csv", "out.trc is a trace");
    cli_expect_error("-o link.json", "link.json is a trace");
    cli_expect_error("-o copy", "copy is a trace");
    cli_must("cmp out.trc copy");
    cli_expect_error("absent.trc -o old.txt", "absent.trc");
    cli_expect_text(cli_read_file("old.txt"), "kept\n");
}

Test(cli_usage, output_never_replaces_a_file_of_symbols)
{
    cli_save(cli_sample(), "out.trc");
    cli_must("echo kept > symbols");
    cli_expect_error("--symbols symbols -o symbols", "symbols is an input");
    cli_expect_text(cli_read_file("symbols"), "kept\n");
}

Test(cli_usage, write_errors_are_reported)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_error("-o /dev/full", "cannot write /dev/full: No space left on device");
    cli_expect_error("> /dev/full", "cannot write the report: No space left on device");
    cli_expect_error("--help > /dev/full", "No space left on device");
    cr_expect_eq(cli_shell("stdbuf -oL $ANALYZE --version > /dev/full").status, 2);
    cli_expect_error("-o absent/r.json", "cannot write absent/r.json: No such file");
    struct cli_result limited = cli_shell("ulimit -f 1; $ANALYZE -o r.json");
    cr_expect(limited.status == 2);
    cli_expect_part(limited.err, "cannot write r.json: File too large");
}

Test(cli_usage, missing_data_fails_only_when_strict)
{
    cli_save(cli_sample(), "out.trc");
    cr_expect(cli_run("--strict").status == 0);
    cli_must("truncate -s -10 out.trc");
    struct cli_result lenient = cli_run(""), strict = cli_run("--strict");
    cr_expect(lenient.status == 0 && strict.status == 1);
    cli_expect_part(lenient.out, "emit");
    cli_expect_part(lenient.err, "warning: out.trc: ");
    cli_expect_text(strict.out, lenient.out);
    cli_expect_part(strict.err, "--strict");
    cli_expect_document("", "{'complete': false, 'ended': 'unknown', 'lost_events': null}");
}

Test(cli_usage, a_trace_without_events_says_how_to_instrument)
{
    struct trace_builder *builder = builder_create();
    builder->process.rank = span_of_text("0");
    cli_save(builder, "out.trc");
    for (const struct view *const *view = VIEWS; *view; view++) {
        struct cli_result result =
            cli_run(cli_text("--%s %s", (*view)->name, (*view)->value ? "x" : ""));
        cr_expect(result.status == ((*view)->value || (*view)->shape == SHAPE_USAGE ? 2 : 0));
        cli_expect_part(result.err, "compile the code with -finstrument-functions");
    }
    cli_expect_rows("", "[]");
}

Test(cli_usage, a_paused_run_and_an_empty_window_get_no_advice_on_compiling)
{
    struct trace_builder *b = builder_create();
    builder_note(b, "recording was paused throughout");
    cli_save(b, "out.trc");
    cli_expect_part(cli_run("").err, "paused");
    cli_expect_no_part(cli_run("").err, "compile");

    cli_save_script("a 10 . 1000 a 10 .");
    struct cli_result result = cli_run("--from 100ns --to 200ns");
    cr_expect(result.status == 0);
    cli_expect_part(result.err, "no call is among the selected events");
    cli_expect_no_part(result.err, "compile");
}

Test(cli_usage, traces_of_the_same_run_are_pointed_out)
{
    for (int i = 0; i < 6; i++) {
        struct trace_builder *b = cli_sample();
        b->process.run_id = i < 5 ? 77 : 78;
        cli_save(b, i ? cli_text("out.%d.trc", i) : "out.trc");
    }
    cli_expect_part(cli_run("").err,
                    "the same run also wrote out.1.trc, out.2.trc, out.3.trc and 1 more;");
    cli_expect_text(cli_run(".").err, "");
    cli_expect_text(cli_run("out.5.trc").err, "");
}

/* The other calls may change with any release of the shared library. */
Test(cli_usage, the_analyzer_calls_only_the_stable_part_of_zstd)
{
    cli_must("echo '#include <zstd.h>' | cc -E - | grep -ow 'ZSTD_[A-Za-z0-9_]*' > stable");
    cli_must("nm -Du $ANALYZE | grep -ow 'ZSTD_[A-Za-z0-9_]*' > used");
    cli_expect_text(cli_shell("grep -vxFf stable used").out, "");
}
