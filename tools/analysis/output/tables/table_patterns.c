/* The table of --suggest-exclusions. It is a valid pattern file, so everything but the patterns is
 * a comment. */
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/views/exclusions.h"

enum { COMMENT_COLUMN = 40 };

static void put_saving(struct buffer *out, const struct report *report, const struct row *row)
{
    uint64_t saving_ns = exclusion_saving_ns(report, row);
    if (saving_ns)
        append_format(out, "saves %s in ", number_duration(saving_ns).text);
    append(out, row->lower_bound ? "at least " : "");
    put_counted(out, row->calls, "call", "calls");
}

static void put_heading(const struct report *report, struct output *output)
{
    struct buffer *out = &output->text;
    uint64_t all_calls = 0;
    struct row listed = {0};
    for (size_t i = 0; i < report->profile->process_count; i++)
        all_calls += report->profile->processes[i].totals.calls;
    for (size_t i = 0; i < report->row_count; i++) {
        listed.calls += report->rows[i].calls;
        listed.untimed_calls += report->rows[i].untimed_calls;
        listed.lower_bound |= report->rows[i].lower_bound;
    }
    append(out, "# Short functions that are called often. Save this and set TRACE_EXCLUDE=@FILE.\n"
                "# Their time then stays with their callers.\n"
                "# All of it: ");
    put_saving(out, report, &listed);
    append_format(out, ", %s of all calls.", number_share(listed.calls, all_calls).text);
    output_end_line(output);
}

static bool any_function_unnamed(const struct profile *profile)
{
    for (size_t i = 0; i < profile->function_count; i++)
        if (!profile->functions[i].symbol[0] && !(profile->functions[i].flags & FUNCTION_ZONE))
            return true;
    return false;
}

void table_write_patterns(struct report *report, struct output *output)
{
    struct buffer *out = &output->text;
    bool has_unnamed = any_function_unnamed(report->profile);
    if (has_unnamed)
        append(out, "# Functions without a name in the trace cannot be excluded; trace an "
                    "unstripped build.\n");
    if (!report->row_count) {
        append_format(
            out, "# No %sfunction is short enough and called often enough to be worth excluding.",
            has_unnamed ? "other " : "");
        output_end_line(output);
        return;
    }
    put_heading(report, output);
    for (size_t i = 0; i < report->row_count; i++) {
        size_t start = out->bytes;
        escape_for_pattern(out, report->rows[i].name);
        size_t bytes = out->bytes - start;
        append_repeated(out, " ", bytes + 2 < COMMENT_COLUMN ? COMMENT_COLUMN - bytes : 2);
        append(out, "# ");
        put_saving(out, report, &report->rows[i]);
        output_end_line(output);
    }
    table_put_omissions(report, output, "# ");
}
