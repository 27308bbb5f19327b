/* --stacks: where the threads stood at the end, with one row for each different stack. A row's
 * members are its threads. They are followed by the `depth` functions of the stack, outermost
 * first. */
#include <stdlib.h>

#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"

static int compare_threads(const void *left, const void *right, void *context)
{
    const struct profile_thread *threads = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (threads[a].last_path != threads[b].last_path)
        return threads[a].last_path < threads[b].last_path ? -1 : 1;
    return (a > b) - (a < b);
}

/* Sorts the stack with the most threads first, and the empty stack last. */
static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->depth && b->depth && a->member_count != b->member_count)
        return a->member_count > b->member_count ? -1 : 1;
    return (a->subject > b->subject) - (a->subject < b->subject);
}

static void add_stack(struct report *report, struct buffer *members, const uint32_t *threads,
                      size_t thread_count)
{
    const struct profile *profile = report->profile;
    struct row *row = &report->rows[report->row_count++];
    row->subject = profile->threads[threads[0]].last_path;
    row->first_member = (uint32_t)(members->bytes / sizeof *threads);
    row->member_count = (uint32_t)thread_count;
    buffer_put(members, threads, thread_count * sizeof *threads);
    row_add_stack(report, row, row->subject);
}

static bool build(struct report *report)
{
    const struct profile *profile = report->profile;
    if (profile->is_sampled && profile->processes[0].is_summary)
        return report_refuse(report, "a summary of samples has no moments for --stacks; try "
                                     "--by-path, or `trace-ctl stacks` on the process");
    uint32_t *threads = calloc(profile->thread_count + 1, sizeof *threads);
    if (!threads || !report_make_rows(report, profile->thread_count)) {
        free(threads);
        return false;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        if (!profile->threads[i].ended || profile->threads[i].last_path != PROFILE_NONE)
            threads[count++] = i;
    qsort_r(threads, count, sizeof *threads, compare_threads, profile->threads);

    report->row_count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && profile->threads[threads[end]].last_path ==
                                  profile->threads[threads[start]].last_path)
            end++;
        add_stack(report, &report->members, threads + start, end - start);
    }
    free(threads);
    qsort(report->rows, report->row_count, sizeof *report->rows, compare_rows);
    return !report->members.failed;
}

static struct value get_threads(struct report *report, const struct row *row, size_t as_list)
{
    (void)report;
    return as_list ? value_list(row->member_count) : value_integer(row->member_count);
}

static struct value get_tid(struct report *report, const struct row *row, size_t index)
{
    return value_unless_zero(report->profile->threads[row_members(report, row)[index]].os_id);
}

static struct value get_thread_name(struct report *report, const struct row *row, size_t index)
{
    return value_text(report->profile->threads[row_members(report, row)[index]].name);
}

static const struct field STACK_FIELDS[] = {
    {"threads", get_threads, false, NULL},
    {"tids", get_threads, true, get_tid},
    {"thread_names", get_threads, true, get_thread_name},
    {0},
};

const struct view VIEW_STACKS = {
    .name = "stacks",
    .help = "every thread's stack at the end, or --at TIME; equal\nstacks grouped",
    .row_noun = "stack",
    .rows_noun = "stacks",
    .shape = SHAPE_STACKS,
    .fields = {STACK_FIELDS, FRAME_FIELDS, FUNCTION_FIELDS, KIND_FIELDS},
    .build = build,
};
