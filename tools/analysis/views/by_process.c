/* --by-process: one row for each trace. */
#include <inttypes.h>

#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"

/* The label includes the trace's name, because one pid may have run several programs through
 * exec. */
static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    const struct profile_process *process = &report->profile->processes[row->subject];
    put_rank_prefix(report->profile, row->subject, out);
    append(out, row->name[0] ? row->name : "(unknown)");
    if (process->pid)
        append_format(out, " [%" PRIu64 "]", process->pid);
    append_format(out, " %s", process->file);
}

const struct view VIEW_BY_PROCESS = {
    .name = "by-process",
    .help = "the same for each process",
    .row_noun = "process",
    .rows_noun = "processes",
    .shape = SHAPE_EXECUTION,
    .fields = {PROCESS_FIELDS, TIME_FIELDS, EXECUTION_FIELDS, RANK_FIELDS},
    .build = make_process_rows,
    .put_label = put_label,
};
