#include "tools/ctl/commands/formats.h"

#include "tools/analysis/output/tables/markdown.h"

/* Every view of trace-ctl is either stacks or a ranking, so it links no other layout. */
static void lay_out(struct report *report, struct output *output)
{
    (report->view->shape == SHAPE_STACKS ? table_write_stacks : table_write_ranking)(report,
                                                                                     output);
}

static void write_table(struct report *report, struct output *output)
{
    table_write(report, output, lay_out);
}

static void write_markdown(struct report *report, struct output *output)
{
    markdown_write(report, output, lay_out);
}

const struct format CTL_FORMAT_TABLE = {
    .name = "table", .extension = ".txt", .for_people = true, .write = write_table};

static const struct format CTL_FORMAT_MARKDOWN = {
    .name = "markdown", .extension = ".md", .for_people = true, .write = write_markdown};

/* These two formats need the events of a trace, which trace-ctl does not have. It knows their names
 * so that it can point to trace-analyze, and does not link their code. */
static const struct format UNWRITTEN_PERFETTO = {.name = "perfetto",
                                                 .extension = ".pftrace",
                                                 .other_extension = ".perfetto-trace",
                                                 .is_export = true};
static const struct format UNWRITTEN_HTML = {
    .name = "html", .extension = ".html", .other_extension = ".htm", .is_export = true};

const struct format *const CTL_FORMATS[] = {
    &CTL_FORMAT_TABLE, &FORMAT_JSON,        &FORMAT_CSV,        &CTL_FORMAT_MARKDOWN,
    &FORMAT_FOLDED,    &UNWRITTEN_PERFETTO, &FORMAT_SPEEDSCOPE, &FORMAT_PPROF,
    &FORMAT_CALLGRIND, &UNWRITTEN_HTML,     &FORMAT_SUMMARY,    NULL,
};
