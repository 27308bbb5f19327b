/* --by-thread: one row for each thread, including threads that never ran instrumented code. */
#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"

static bool build(struct report *report)
{
    const struct profile *profile = report->profile;
    if (!report_make_rows(report, profile->thread_count))
        return false;
    bool any_skipped = profile_has_function(profile, FUNCTION_SKIPPED);
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct profile_thread *thread = &profile->threads[i];
        struct row *row = &report->rows[i];
        row->name = thread->name;
        row->cpu_ns = thread->cpu_ns;
        row->sampled = profile->processes[thread->process].is_sampled;
        row->untraced = thread->untraced;
        row->open = thread->last_path != PROFILE_NONE && !row->sampled;
        row_set_totals(row, &thread->totals, any_skipped);
    }
    return true;
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    put_thread_label(report->profile, row->subject, out);
    if (row->untraced)
        append(out, " (not instrumented)");
}

static struct value get_tid(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    const struct profile_thread *thread = &report->profile->threads[row->subject];
    return value_unless_zero(thread->members > 1 ? 0 : thread->os_id);
}

static struct value get_pid(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    const struct profile *profile = report->profile;
    return value_unless_zero(profile->processes[profile->threads[row->subject].process].pid);
}

static struct value get_members(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_integer(count_threads(report->profile, row->subject, 1));
}

static struct value get_rank(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    const struct profile *profile = report->profile;
    return value_of_rank(&profile->processes[profile->threads[row->subject].process]);
}

static const struct field MEMBER_FIELDS[] = {
    {"threads", get_members, 0, NULL},
    {"rank", get_rank, 0, NULL},
    {0},
};

static const struct field THREAD_FIELDS[] = {
    {"thread", field_name, 0, NULL},
    {"tid", get_tid, 0, NULL},
    {"pid", get_pid, 0, NULL},
    {"untraced", field_flag, IN_ROW(untraced), NULL},
    {0},
};

const struct view VIEW_BY_THREAD = {
    .name = "by-thread",
    .help = "calls, time and CPU time of each thread",
    .row_noun = "thread",
    .rows_noun = "threads",
    .shape = SHAPE_EXECUTION,
    .fields = {THREAD_FIELDS, TIME_FIELDS, EXECUTION_FIELDS, MEMBER_FIELDS},
    .build = build,
    .put_label = put_label,
};
