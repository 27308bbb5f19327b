/* trace-ctl stacks: shows the view of --stacks for one look at a running process. It adds what only
 * a running process can tell: which threads are running, and under which labels. */
#include <stdlib.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"
#include "tools/console/messages.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/measure/estimate.h"

struct live_view {
    struct view view;
    const struct sampler *sampler;
};

enum process_part { PART_PID, PART_MODE, PART_STATE };

static const struct sampler *sampler_of(const struct report *report)
{
    return ((const struct live_view *)report->view)->sampler;
}

static const struct sampled_thread *member_of(const struct report *report, const struct row *row,
                                              size_t index)
{
    return &sampler_threads(sampler_of(report))[row_members(report, row)[index]];
}

static size_t count_running(const struct report *report, const struct row *row)
{
    size_t count = 0;
    while (count < row->member_count && thread_is_running(member_of(report, row, count)))
        count++;
    return count;
}

static int compare_threads(const void *left, const void *right)
{
    const struct sampled_thread *a = left, *b = right;
    if (thread_is_running(a) != thread_is_running(b))
        return thread_is_running(a) ? -1 : 1;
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
            if (thread_is_running(member_of(report, &report->rows[i], 0)) == wants_running)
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

static void put_context(struct report *report, const struct row *row, struct buffer *out)
{
    size_t count = count_running(report, row);
    if (count && count == row->member_count)
        append(out, " (running)");
    else if (count)
        append_format(out, " (%s running)", number_count(count).text);
    const struct profile_labels *labels = labels_of(report, row);
    for (size_t i = 0; i < labels->count; i++)
        append_format(out, "%s%s=%s", i ? " " : "  ", labels->keys[i], labels->values[i]);
}

static struct value get_running(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return sampler_of(report)->target->pid ? value_integer(count_running(report, row))
                                           : value_text(NULL);
}

static struct value get_states(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_list(row->member_count);
}

static struct value get_state(struct report *report, const struct row *row, size_t index)
{
    switch (member_of(report, row, index)->state) {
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
    const struct target *target = sampler_of(report)->target;
    if (part == PART_PID)
        return value_unless_zero((uint64_t)target->pid);
    return value_text(part == PART_MODE ? target_mode_name(target) : target_state_name(target));
}

static const struct field STATE_FIELDS[] = {
    {"running", get_running, 0, NULL},
    {"states", get_states, 0, get_state},
    {"labels", get_labels, 0, get_label},
    {0},
};

static const struct field HEADING_FIELDS[] = {
    {"pid", get_process_part, PART_PID, NULL},
    {"mode", get_process_part, PART_MODE, NULL},
    {"state", get_process_part, PART_STATE, NULL},
    {0},
};

static struct live_view live_view_of(const struct sampler *sampler)
{
    struct live_view live = {VIEW_STACKS, sampler};
    live.view.build = build;
    live.view.put_label = put_context;
    live.view.heading = HEADING_FIELDS;
    size_t count = 0;
    while (live.view.fields[count])
        count++;
    live.view.fields[count] = STATE_FIELDS;
    return live;
}

static bool show_stacks(struct arguments *arguments, struct sampler *sampler)
{
    sampler_take_round(sampler);
    sampler_add_untraced_threads(sampler);
    if (!target_is_alive(sampler->target))
        return print_error("%s has ended", sampler->target->title);
    if (sampler_thread_count(sampler))
        qsort(sampler_threads(sampler), sampler_thread_count(sampler),
              sizeof(struct sampled_thread), compare_threads);
    struct profile *profile = estimate_profile(sampler, true);
    if (!profile)
        return print_no_memory();
    profile->is_sampled = profile->processes->is_sampled = false;
    struct live_view live = live_view_of(sampler);
    bool shown = display_profile(arguments, &live.view, profile, sampler->names);
    profile_destroy(profile);
    return shown;
}

static bool run(struct arguments *arguments, struct target *target)
{
    if (target_flags(target) & LIVE_DORMANT)
        return print_dormant(arguments, target);
    struct names names;
    struct sampler sampler;
    names_init(&names, target);
    sampler_init(&sampler, &names);
    bool shown = show_stacks(arguments, &sampler);
    sampler_deinit(&sampler);
    names_deinit(&names);
    return shown;
}

static const struct option OPTIONS[] = {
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
    .run = run,
};
