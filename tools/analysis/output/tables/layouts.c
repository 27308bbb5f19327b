/* Defines --format table and --format markdown, and chooses the layout for each shape of view. It
 * is a file of its own because a program that refers to these formats links every layout. */
#include "tools/analysis/output/tables/markdown.h"

static void lay_out(struct report *report, struct output *output)
{
    static table_layout *const LAYOUTS[] = {
        [SHAPE_CODE] = table_write_ranking,   [SHAPE_EXECUTION] = table_write_ranking,
        [SHAPE_TREE] = table_write_ranking,   [SHAPE_STACKS] = table_write_stacks,
        [SHAPE_PROCESSES] = table_write_info, [SHAPE_PATTERNS] = table_write_patterns,
        [SHAPE_LABELS] = table_write_ranking, [SHAPE_NEIGHBOURS] = table_write_ranking,
        [SHAPE_CALLS] = table_write_calls,    [SHAPE_SEQUENCE] = table_write_sequence,
        [SHAPE_USAGE] = table_write_usage,
    };
    (report->view->put_remark ? table_write_ranks : LAYOUTS[report->view->shape])(report, output);
}

static void write_table(struct report *report, struct output *output)
{
    table_write(report, output, lay_out);
}

static void write_markdown(struct report *report, struct output *output)
{
    markdown_write(report, output, lay_out);
}

const struct format FORMAT_TABLE = {
    .name = "table", .extension = ".txt", .for_people = true, .write = write_table};

const struct format FORMAT_MARKDOWN = {
    .name = "markdown", .extension = ".md", .for_people = true, .write = write_markdown};
