/* How tables, JSON and CSV look, in a pipe and on a terminal, also with hostile names. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/array.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/views/views.h"
#include "tools/console/terminal.h"

CLI_SUITE(cli_formats);

static const char *const VIEW_FORMATS[] = {"table", "json", "csv"};

Test(cli_formats, the_default_table_in_a_pipe)
{
    cli_save(cli_sample(), "out.trc");
    struct cli_result result = cli_run("");
    cr_expect(result.status == 0);
    cli_expect_text(result.err, "");
    cli_expect_text(result.out,
                    "app: 11 calls in 1.85 us net (1.85 us raw)\n"
                    "\n"
                    "exclusive  share             inclusive  waiting  calls     mean  function\n"
                    "  1.00 us  54.1% #####         1.05 us   400 ns      1  1.05 us  emit\n"
                    "   400 ns  21.6% ##             700 ns        -      2   350 ns  parse\n"
                    "   350 ns  18.9% ##             350 ns        -      7    50 ns  token\n"
                    "   100 ns   5.4% #             1.85 us        -      1  1.85 us  main\n");
}

Test(cli_formats, a_tree_is_indented_and_leads_with_inclusive_time)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_text(
        cli_run("--by-path").out,
        "app: 11 calls in 1.85 us net (1.85 us raw)\n"
        "\n"
        "inclusive   share             exclusive  waiting  calls     mean  path\n"
        "  1.85 us  100.0% ##########     100 ns   400 ns      1  1.85 us  main\n"
        "  1.05 us   56.8% ######        1.00 us   400 ns      1  1.05 us    emit\n"
        "    50 ns    2.7%                 50 ns        -      1    50 ns      token\n"
        "   700 ns   37.8% ####           400 ns        -      2   350 ns    parse\n"
        "   300 ns   16.2% ##             300 ns        -      6    50 ns      token\n");
}

Test(cli_formats, waiting_has_a_column_only_when_it_matters)
{
    cli_save_calls((const char *[]){"busy", NULL});
    cli_expect_no_part(cli_run("").out, "waiting");
    cli_expect_part(cli_run("--sort waiting").out, "waiting");
}

Test(cli_formats, a_terminal_gets_color_unless_it_is_unwanted)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_part(cli_in_terminal(100, 24, "$ANALYZE"), "\033[36m█████▍\033[0m");
    cli_expect_part(cli_in_terminal(100, 24, "LC_ALL=C $ANALYZE"), "\033[36m#####\033[0m");
    const char *plain = cli_run("").out;
    cli_expect_text(cli_in_terminal(100, 24, "NO_COLOR=1 $ANALYZE"), plain);
    cli_expect_text(cli_in_terminal(100, 24, "TERM=dumb $ANALYZE"), plain);
    cli_expect_text(cli_in_terminal(100, 24, "$ANALYZE -o r.txt && cat r.txt"), plain);
}

Test(cli_formats, rows_fit_the_terminal)
{
    const char *wide = "漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字";
    const char *name = cli_text("start_%0100d_end", 0);
    cli_save_calls((const char *[]){name, wide, NULL});
    for (unsigned short columns = 50; columns <= 130; columns += 16) {
        const char *shown = cli_in_terminal(columns, 24, "NO_COLOR=1 $ANALYZE");
        cli_expect_part(shown, "0_end\n");
        size_t used = 0;
        for (const char *at = shown; *at; at++) {
            used = *at == '\n' ? 0 : used + (size_t)(!(*at & 0x80) + 2 * ((*at & 0xc0) == 0xc0));
            cr_assert(used <= columns, "over %d columns:\n%s", columns, shown);
        }
    }
    cli_expect_part(cli_in_terminal(60, 24, "$ANALYZE --full-names"), name);
    cli_expect_part(cli_run("").out, name);
}

Test(cli_formats, a_name_without_room_loses_the_library_namespace_first)
{
    cli_save_calls((const char *[]){"_ZNSt13unordered_map16insert_or_assignEv", NULL});
    cli_expect_part(cli_in_terminal(82, 24, "$ANALYZE"), "  unordered_map::insert_or_assign\n");
}

Test(cli_formats, csv_has_the_fields_of_json)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_text(
        cli_run("--format csv --by-path --top 2").out,
        "id,parent,depth,function,signature,module,file,line,folded,calls,inclusive_ns,"
        "exclusive_ns,inclusive_net_ns,exclusive_net_ns,waiting_ns,untimed_calls,"
        "blocked_ns,preempted_ns,inclusive_low_ns,inclusive_high_ns,exclusive_low_ns,"
        "exclusive_high_ns,kernel_ns,"
        "inclusive_waiting_ns,mean_ns,mean_net_ns,inclusive_uncertainty_ns,"
        "exclusive_uncertainty_ns,uncertain,untimed,lower_bound,open,"
        "mostly_untimed,holds_untimed_callees,kind,"
        "omitted_rows\n"
        "1,,1,main,main,app,,,,1,1850,100,1850,100,0,0,,,1850,1850,100,100,,400,1850,1850,0,0,"
        "false,false,false,false,false,false,function,3\n"
        "2,1,2,emit,emit,app,,,,1,1050,1000,1050,1000,400,0,,,1050,1050,1000,1000,"
        ",400,1050,1050,0,0,"
        "false,false,false,false,false,false,function,3\n");
}

Test(cli_formats, names_stay_text)
{
    cli_save_calls((const char *[]){"=cmd()", " @x", "a,\"b\"\\", "\033[2J\n\x7f",
                                    "\xff\xc0\xaf\xed\xa0\x80\xe2\x82", "\xc2\x9b\xe2\x80\x8f",
                                    "größe", NULL});
    cli_expect_text(cli_labels(""), "=cmd()\n @x\na,\"b\"\\\n\\x1b[2J\\x0a\\x7f\n"
                                    "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82\n"
                                    "\\xc2\\x9b\\xe2\\x80\\x8f\ngröße\n");
    cli_expect_column("", "function",
                      "=cmd()  @x a,\"b\"\\ \033[2J\n\x7f \\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82 "
                      "\xc2\x9b\xe2\x80\x8f größe");
    cli_expect_no_part(cli_run("--format json").out, "\xc2\x9b");
    const char *csv = cli_run("--format csv").out;
    cli_expect_part(csv, "\n'=cmd(),'=cmd(),");
    cli_expect_part(csv, "\n' @x,");
    cli_expect_part(csv, "\n\"a,\"\"b\"\"\\\",");
    cli_expect_part(csv, "\n\\x1b[2J\\x0a\\x7f,");
}

Test(cli_formats, no_view_or_message_passes_on_an_escape_code)
{
    struct trace_builder *b = builder_create();
    struct span hostile = span_of_text("x\033]0;y\a");
    b->process.program = b->process.host = b->process.clock_reason = hostile;
    b->current->record.name = hostile;
    b->process.rank = span_of_text("0");
    b->process.records = (1u << RECORDS_KINDS) - 1;
    struct function_record record = {.module = builder_module(b, hostile.data, "id")};
    builder_enter(b, builder_function_record(b, record));
    builder_note(b, hostile.data);
    cli_save(b, "out.trc");
    for (const struct view *const *view = VIEWS; *view; view++) {
        const char *value = *view == &VIEW_BY_VALUE ? "site" : (*view)->value ? "'*'" : "";
        for (size_t i = 0; i < COUNT_OF(VIEW_FORMATS); i++) {
            struct cli_result result = cli_run(
                cli_text("--%s %s --format %s 2>&1", (*view)->name, value, VIEW_FORMATS[i]));
            cr_expect(result.status == (*view == &VIEW_BY_LABEL ? 2 : 0), "%s", result.out);
            cli_expect_part(result.out, "x\\x1b]0;y\\x07");
            cli_expect_no_part(result.out, "\033");
        }
    }
}

/* Returns the number of cells. */
static size_t check_csv_line(const char *line)
{
    size_t cells = 1;
    bool quoted = false, at_start = true;
    for (const char *at = line; *at != '\n'; at++) {
        cr_expect(!at_start || !strchr("=+-@", at[*at == '"']), "a formula in %.200s", line);
        cr_expect(quoted || *at != ';', "a bare semicolon in %.200s", line);
        quoted ^= *at == '"';
        at_start = !quoted && *at == ',';
        cells += at_start;
    }
    cr_expect(!quoted, "an open quote in %.200s", line);
    return cells;
}

static void expect_harmless(const char *arguments)
{
    cr_expect(json_array_size(json_object_get(cli_json(arguments), "rows")), "%s", arguments);
    for (size_t i = 0; i < COUNT_OF(VIEW_FORMATS); i++) {
        const char *out = cli_run(cli_text("%s --format %s", arguments, VIEW_FORMATS[i])).out;
        cli_expect_part(out, "cmd()");
        cr_expect(!strpbrk(out, "\033\r\xff"), "%s: %s", arguments, out);
        cli_expect_no_part(out, "\nforged");
    }
    const char *csv = cli_run(cli_text("%s --format csv", arguments)).out;
    for (const char *line = csv; *line; line = strchr(line, '\n') + 1)
        cr_expect(check_csv_line(line) == check_csv_line(csv), "%s: %s", arguments, csv);
}

Test(cli_formats, functions_zones_threads_and_labels_stay_text_in_every_view)
{
    const char *name = "=cmd()</script>a;b,\"'\r\nforged\033[2J\xff";
    struct trace_builder *b = builder_create();
    b->current->record.name = span_of_text(name);
    builder_use_labels(b, builder_labels(b, (const char *[]){name, name, "k", name, NULL}));
    builder_enter(b, builder_function(b, name));
    builder_enter(b, builder_function(b, "middle"));
    struct function_record zone = {.flags = FUNCTION_ZONE, .symbol = span_of_text(name)};
    builder_call(b, builder_function_record(b, zone), 100);
    cli_save(b, "out.trc");
    static const char *const CALLS[] = {
        "--percentiles",    "--by-path",        "--by-thread",      "--by-label k",
        "--callers middle", "--callees middle", "--slowest middle", "--stacks --at 50ns",
    };
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        expect_harmless(CALLS[i]);
    cli_expect_error("--by-label other", "\\x0aforged\\x1b[2J\\xff");
    cli_expect_error("--callers cmd", "forged?[2J\\xff");
}

Test(cli_formats, numbers_have_three_digits_and_a_unit)
{
    static const struct {
        uint64_t ns;
        const char *text;
    } cases[] = {{0, "0 ns"},           {999, "999 ns"},
                 {1000, "1.00 us"},     {9996, "10.0 us"},
                 {99960, "100 us"},     {999600, "1.00 ms"},
                 {12345678, "12.3 ms"}, {UINT64_MAX, "18446744074 s"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cli_expect_text(number_duration(cases[i].ns).text, cases[i].text);
    cli_expect_text(number_count(0).text, "0");
    cli_expect_text(number_count(100000).text, "100,000");
    cli_expect_text(number_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    cli_expect_text(number_size(3 << 19).text, "1.50 MiB");
    cli_expect_text(number_share(1, 0).text, "-");
}

static void report_progress(int descriptor)
{
    struct progress progress;
    progress_init(&progress, descriptor, 0);
    progress_update(&progress, 1000000, "Reading", 100, 4096);
    progress_update(&progress, 2000000000, "Reading", 1024, 4096);
    progress_update(&progress, 2000000001, "Reading", 1025, 4096);
    progress_update(&progress, 3000000000, "Rereading", 2048, 0);
    progress_erase(&progress);
    close(descriptor);
}

static void report_progress_among_rows(int descriptor, int rows_descriptor)
{
    struct progress progress;
    progress_init(&progress, descriptor, 0);
    for (uint64_t i = 1; i <= 3; i++) {
        progress_update_share(&progress, i * 1000000000, "Writing", i, 4);
        progress_make_way(&progress, i == 1 ? 1900000000 : 2100000000, rows_descriptor);
    }
}

Test(cli_formats, progress_makes_way_for_rows_unless_they_go_to_a_file)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY), ends[2];
    cr_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0 && !pipe(ends));
    int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    report_progress_among_rows(screen, open("file", O_WRONLY | O_CREAT, 0600));
    report_progress_among_rows(screen, screen);
    report_progress_among_rows(screen, ends[1]);
    close(screen);
    char shown[1024] = "";
    for (size_t i = 0; i + 1 < sizeof shown && read(terminal, shown + i, 1) == 1;)
        i++;
    const char *first = cli_text("\r%-52s", "Writing [#####...............] 25.0%"),
               *second = cli_text("\r%-52s", "Writing [##########..........] 50.0%"),
               *third = cli_text("\r%-52s", "Writing [###############.....] 75.0%"),
               *gone = cli_text("\r%52s\r", "");
    cli_expect_text(shown, cli_text("%s%s%s%s%s%s%s%s%s", first, second, third, first, gone, third,
                                    gone, first, gone));
}

Test(cli_formats, progress_shows_only_on_a_terminal_and_after_a_while)
{
    report_progress(open("file", O_WRONLY | O_CREAT, 0600));
    cli_expect_text(cli_read_file("file"), "");

    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    cr_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    report_progress(open(ptsname(terminal), O_WRONLY | O_NOCTTY));
    char shown[256] = "";
    for (size_t i = 0; i + 1 < sizeof shown && read(terminal, shown + i, 1) == 1;)
        i++;
    close(terminal);
    cli_expect_text(shown, cli_text("\r%-52s\r%-52s\r%52s\r",
                                    "Reading [#####...............] 25.0% of 4.00 KiB",
                                    "Rereading 2.00 KiB", ""));
}
