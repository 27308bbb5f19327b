/* --format summary: a trace that has only totals. It can be read and merged like any other
 * trace. */
#include "tools/analysis/merge/summary_writer.h"
#include "tools/analysis/output/base/format.h"

static void write_summary(struct report *report, struct output *output)
{
    profile_write_summary(report->profile, &output->text);
}

const struct format FORMAT_SUMMARY = {
    .name = "summary",
    .extension = ".trc",
    .is_export = true,
    .needs_usage = true,
    .is_binary = true,
    .needs_durations = true,
    .needs_labels = true,
    .ignored_options = (const char *const[]){"sort", "top", "depth", "min-time", "raw", "running",
                                             "full-names", "source-map", "no-source", NULL},
    .write = write_summary,
};
