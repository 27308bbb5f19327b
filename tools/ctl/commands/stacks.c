/* trace-ctl stacks: shows the view of --stacks for one look at a running process. It adds what only
 * a running process can tell: which threads are running, and under which labels. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"
#include "tools/console/messages.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/commands/sampling.h"
#include "tools/ctl/measure/deadlocks.h"

struct live_view {
    struct view view;
    const struct samples *samples;
    const struct target *target;
    struct buffer deadlocks; /* of struct deadlocked_thread */
};

enum process_part { PART_PID, PART_MODE, PART_STATE };

static const struct live_view *live_view_in(const struct report *report)
{
    return (const struct live_view *)report->view;
}

/* Returns the state as ps shows it, or 0 if it is unknown. */
static char letter_of(const struct samples *samples, const struct profile_thread *thread)
{
    return samples_thread(samples, thread->id - 1)->letter;
}

static char member_letter(const struct report *report, const struct row *row, size_t index)
{
    return letter_of(live_view_in(report)->samples,
                     &report->profile->threads[row_members(report, row)[index]]);
}

static size_t count_running(const struct report *report, const struct row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->member_count; i++)
        count += member_letter(report, row, i) == 'R';
    return count;
}

static int compare_threads(const void *left, const void *right, void *samples)
{
    const struct profile_thread *a = left, *b = right;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    if ((letter_of(samples, a) == 'R') != (letter_of(samples, b) == 'R'))
        return letter_of(samples, a) == 'R' ? -1 : 1;
    return (a->os_id > b->os_id) - (a->os_id < b->os_id);
}

/* Moves the stacks of running threads to the front, and keeps the order otherwise. */
static bool build(struct report *report)
{
    struct row *rows =
        VIEW_STACKS.build(report) ? calloc(report->row_count + 1, sizeof *rows) : NULL;
    if (!rows)
        return false;
    size_t count = 0;
    for (int wants_running = 1; wants_running >= 0; wants_running--)
        for (size_t i = 0; i < report->row_count; i++)
            if ((count_running(report, &report->rows[i]) > 0) == wants_running)
                rows[count++] = report->rows[i];
    free(report->rows);
    report->rows = rows;
    return true;
}

static const struct profile_labels *labels_of(const struct report *report, const struct row *row)
{
    const struct profile *profile = report->profile;
    uint32_t path = profile->threads[row_members(report, row)[0]].last_path;
    return &profile->labels[path == PROFILE_NONE ? 0 : PATH_AT(profile, path)->labels];
}

static const struct deadlocked_thread *deadlock_of(const struct report *report,
                                                   const struct row *row, size_t member)
{
    const struct buffer *list = &live_view_in(report)->deadlocks;
    const struct deadlocked_thread *threads = (const void *)list->data;
    for (size_t i = 0; i < list->bytes / sizeof *threads; i++)
        if (threads[i].tid == report->profile->threads[row_members(report, row)[member]].os_id)
            return &threads[i];
    return NULL;
}

static struct value get_deadlocked(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    size_t count = 0;
    for (size_t i = 0; i < row->member_count; i++)
        count += deadlock_of(report, row, i) != NULL;
    return value_integer(count);
}

/* Each cycle is one warning. */
static bool warn_of_deadlocks(struct profile *profile, const struct buffer *list)
{
    const struct deadlocked_thread *threads = (const void *)list->data;
    struct buffer text = {0};
    bool ok = !list->failed;
    for (size_t i = 0; ok && i < list->bytes / sizeof *threads; i++) {
        if (!text.bytes)
            append_format(&text, "deadlock: thread %" PRIu64, threads[i].tid);
        append_format(&text, " waits for %s, held by thread %" PRIu64 "%s", threads[i].lock,
                      threads[i].holder_tid, threads[i].ends_cycle ? "" : ", which");
        if (threads[i].ends_cycle) {
            ok = profile_warn(profile, "%s", terminated(&text)) && !text.failed;
            text.bytes = 0;
        }
    }
    buffer_deinit(&text);
    return ok;
}

static void put_context(struct report *report, const struct row *row, struct buffer *out)
{
    size_t count = count_running(report, row);
    if (count && count == row->member_count)
        append(out, " (running)");
    else if (count)
        append_format(out, " (%s running)", number_count(count).text);
    for (size_t i = 0; i < row->member_count; i++) {
        const struct deadlocked_thread *thread = deadlock_of(report, row, i);
        if (thread)
            append_format(out, " (deadlock: %" PRIu64 " waits for %s, held by %" PRIu64 ")",
                          thread->tid, thread->lock, thread->holder_tid);
    }
    const struct profile_labels *labels = labels_of(report, row);
    for (size_t i = 0; i < labels->count; i++)
        append_format(out, "%s%s=%s", i ? " " : "  ", labels->keys[i], labels->values[i]);
}

static struct value get_running(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return live_view_in(report)->target->pid ? value_integer(count_running(report, row))
                                             : value_text(NULL);
}

static struct value get_states(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_list(row->member_count);
}

static struct value get_state(struct report *report, const struct row *row, size_t index)
{
    switch (member_letter(report, row, index)) {
    case '\0':
        return value_text(NULL);
    case 'R':
        return value_text("running");
    case 'D':
        return value_text("uninterruptible");
    case 'T':
    case 't':
        return value_text("stopped");
    default:
        return value_text("sleeping");
    }
}

static struct value get_labels(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_list(labels_of(report, row)->count);
}

static struct value get_label(struct report *report, const struct row *row, size_t index)
{
    const struct profile_labels *labels = labels_of(report, row);
    struct buffer text = {0};
    append_format(&text, "%s=%s", labels->keys[index], labels->values[index]);
    return value_text(symbolizer_keep(report->symbolizer, &text));
}

static struct value get_process_part(struct report *report, const struct row *row, size_t part)
{
    (void)row;
    const struct target *target = live_view_in(report)->target;
    if (part == PART_PID)
        return value_unless_zero((uint64_t)target->pid);
    if (target->is_outside)
        return value_text(NULL);
    return value_text(part == PART_MODE ? target_mode_name(target) : target_state_name(target));
}

static const struct field STATE_FIELDS[] = {
    {"running", get_running, 0, NULL},
    {"states", get_states, 0, get_state},
    {"labels", get_labels, 0, get_label},
    {"deadlocked", get_deadlocked, 0, NULL},
    {0},
};

static const struct field HEADING_FIELDS[] = {
    {"pid", get_process_part, PART_PID, NULL},
    {"mode", get_process_part, PART_MODE, NULL},
    {"state", get_process_part, PART_STATE, NULL},
    {0},
};

static struct live_view live_view_of(const struct samples *samples, const struct target *target)
{
    struct live_view live = {VIEW_STACKS, samples, target, {0}};
    live.view.build = build;
    live.view.put_label = put_context;
    live.view.heading = HEADING_FIELDS;
    size_t count = 0;
    while (live.view.fields[count])
        count++;
    live.view.fields[count] = STATE_FIELDS;
    return live;
}

static bool show_stacks(struct sampling *sampling, const struct target *target)
{
    enum sampling_end end = source_run(sampling->source, 0);
    if (end == SAMPLING_DORMANT)
        return print_dormant(sampling->arguments, target);
    if (end == SAMPLING_GONE || (!target->is_outside && !target_is_alive(target)))
        return print_error("%s has ended", target->title);
    struct profile *profile = sampling_estimate(sampling, true);
    if (!profile)
        return false;
    if (profile->thread_count)
        qsort_r(profile->threads, profile->thread_count, sizeof *profile->threads, compare_threads,
                &sampling->samples);
    profile->is_sampled = false;
    struct live_view live = live_view_of(&sampling->samples, target);
    if (!target->is_outside)
        deadlocks_find(&target->live, &live.deadlocks);
    bool shown = (warn_of_deadlocks(profile, &live.deadlocks) || print_no_memory()) &&
                 sampling_show(sampling, &live.view, profile);
    buffer_deinit(&live.deadlocks);
    profile_destroy(profile);
    return shown;
}

static bool run(struct arguments *arguments, struct target *target)
{
    struct names names;
    struct sampling sampling;
    names_init(&names, target);
    bool shown =
        sampling_init(&sampling, arguments, target, target->is_outside ? NULL : &names, true) &&
        show_stacks(&sampling, target);
    sampling_deinit(&sampling);
    names_deinit(&names);
    return shown;
}

static const struct option OPTIONS[] = {
    {OPTION_NATIVE},
    {OPTION_CHILDREN},
    {OPTION_TOP},
    {OPTION_INCLUDE},
    {OPTION_EXCLUDE},
    {OPTION_FULL_NAMES},
    {OPTION_SYMBOLS},
    {OPTION_FORMAT, .help = "table, json or csv"},
    {0},
};

const struct command COMMAND_STACKS = {
    .name = "stacks",
    .help = "every thread's stack now, equal ones grouped, running ones first",
    .options = OPTIONS,
    .view = &VIEW_STACKS,
    .has_target = true,
    .takes_any_process = true,
    .run = run,
};
