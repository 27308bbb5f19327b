/* --stacks: where the threads stood at the end, one row for each different stack. A row's members
 * are its threads, and then the `depth` functions of the stack, outermost first. Reached through
 * VIEWS. */
#include <stdlib.h>

#include "tools/analyze/views/fields.h"

enum stack_part { PART_THREAD_COUNT, PART_THREAD_LIST, PART_DEPTH, PART_FRAME_LIST };

static int compare_threads(const void *left, const void *right, void *context)
{
    const struct profile_thread *threads = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (threads[a].last_path != threads[b].last_path)
        return threads[a].last_path < threads[b].last_path ? -1 : 1;
    return (a > b) - (a < b);
}

/* The most common first, and the empty stack last. */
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
    if (row->subject == PROFILE_NONE)
        return;

    row->function = profile->paths[row->subject].function;
    row->depth = profile->paths[row->subject].depth + 1;
    uint32_t *frames = buffer_reserve(members, row->depth * sizeof *frames);
    if (!frames)
        return;
    for (uint32_t at = row->subject; at != PROFILE_NONE; at = profile->paths[at].parent)
        frames[profile->paths[at].depth] = profile->paths[at].function;
    members->bytes += row->depth * sizeof *frames;
}

static bool build(struct report *report)
{
    const struct profile *profile = report->profile;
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

static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    (void)report;
    size_t count = part == PART_DEPTH || part == PART_FRAME_LIST ? row->depth : row->member_count;
    return part == PART_THREAD_COUNT || part == PART_DEPTH ? value_integer(count)
                                                           : value_list(count);
}

static struct value get_tid(struct report *report, const struct row *row, size_t index)
{
    return value_unless_zero(report->profile->threads[row_members(report, row)[index]].os_id);
}

static struct value get_thread_name(struct report *report, const struct row *row, size_t index)
{
    return value_text(report->profile->threads[row_members(report, row)[index]].name);
}

static struct value get_frame(struct report *report, const struct row *row, size_t index)
{
    uint32_t function = row_members(report, row)[row->member_count + index];
    return value_text(report->lexicon->entries[function].name);
}

static const struct field STACK_FIELDS[] = {
    {"threads", get_part, PART_THREAD_COUNT, NULL},
    {"tids", get_part, PART_THREAD_LIST, get_tid},
    {"thread_names", get_part, PART_THREAD_LIST, get_thread_name},
    {"depth", get_part, PART_DEPTH, NULL},
    {"stack", get_part, PART_FRAME_LIST, get_frame},
    {0},
};

const struct view VIEW_STACKS = {
    .name = "stacks",
    .help = "every thread's stack at the end, equal stacks grouped",
    .row_noun = "stack",
    .rows_noun = "stacks",
    .shape = SHAPE_STACKS,
    .fields = {STACK_FIELDS, FUNCTION_FIELDS},
    .build = build,
};
