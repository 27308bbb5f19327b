/* trace-ctl top: shows a table for each interval. The table is exact while the process records, and
 * is estimated from samples while it is paused or has no runtime. */
#include <unistd.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/views/views.h"
#include "tools/console/messages.h"
#include "tools/console/terminal.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/commands/sampling.h"
#include "tools/ctl/measure/intervals.h"
#include "tools/ctl/process/waiting.h"
#include "tools/platform/system.h"

#define CLEAR_SCREEN "\033[H\033[J"

enum { LOOK_MS = 50 };

struct top {
    struct arguments *arguments;
    struct target *target;
    struct names names;
    struct intervals intervals;
    struct descendants descendants; /* with --children */
    bool is_in_interval;
    uint64_t tables;
};

static bool can_be_exact(const struct target *target)
{
    return !(target_flags(target) & (LIVE_PAUSED | LIVE_DORMANT));
}

static bool can_all_be_exact(struct top *top)
{
    if (top->arguments->children)
        descendants_update(&top->descendants, top->target->pid, top->arguments->timeout_ns);
    bool can_be = can_be_exact(top->target);
    for (const struct descendant *one = top->descendants.first; one; one = one->next)
        can_be &= can_be_exact(&one->target);
    return can_be;
}

/* Shows one table, and destroys the profile. */
static bool show(struct top *top, struct profile *profile, uint64_t duration_ns, const char *how)
{
    const struct request *request = &top->arguments->request;
    if (request->format->for_people) {
        if (screen_of(STDOUT_FILENO).style.color)
            fputs(CLEAR_SCREEN, stdout);
        else if (top->tables)
            putchar('\n');
        if (top->target->is_outside || top->arguments->children)
            print_result("%s%s: the last %s, %s", top->target->title,
                         top->arguments->children ? " and its descendants" : "",
                         number_duration(duration_ns).text, how);
        else
            print_result("%s, %s, %s: the last %s, %s", top->target->title,
                         target_mode_name(top->target), target_state_name(top->target),
                         number_duration(duration_ns).text, how);
    }
    top->tables++;
    struct names *names = top->target->is_outside ? NULL : &top->names;
    if (names)
        names_update(names);
    bool shown = display_profile(top->arguments, request->view, profile, names);
    profile_destroy(profile);
    return shown;
}

static bool show_estimate(struct top *top, struct sampling *sampling)
{
    const struct sample_source *source = sampling->source;
    char how[128];
    snprintf(how, sizeof how, "estimated from %s samples%s%s",
             number_count(sampling->names ? source->rounds : sampling->samples.count).text,
             sampling->names ? "" : ", ", sampling->names ? "" : sampling->samples.method);
    struct profile *profile = sampling_estimate(sampling, false);
    return profile && show(top, profile, source->duration_ns, how);
}

static bool show_sampled(struct top *top)
{
    struct sampling sampling;
    top->is_in_interval = false;
    for (struct descendant *one = top->descendants.first; one; one = one->next)
        one->is_in_interval = false;
    bool ok = sampling_init(&sampling, top->arguments, top->target, &top->names, false);
    enum sampling_end end =
        ok ? source_run(sampling.source, top->arguments->interval_ns) : SAMPLING_GONE;
    if (end == SAMPLING_DORMANT)
        ok = print_dormant(top->arguments, top->target);
    else if (end == SAMPLING_DONE)
        ok = show_estimate(top, &sampling);
    sampling_deinit(&sampling);
    return ok;
}

static bool wants_more(const struct top *top)
{
    return !top->arguments->count || top->tables < top->arguments->count;
}

static bool run_from_outside(struct top *top)
{
    struct sampling sampling;
    enum sampling_end end = SAMPLING_DONE;
    bool ok = sampling_init(&sampling, top->arguments, top->target, NULL, false);
    while (ok && end == SAMPLING_DONE && wants_more(top)) {
        samples_restart(&sampling.samples);
        end = source_run(sampling.source, top->arguments->interval_ns);
        ok = end != SAMPLING_DONE || show_estimate(top, &sampling);
    }
    sampling_deinit(&sampling);
    if (end == SAMPLING_GONE)
        print_error("%s has ended", top->target->title);
    return ok && (end != SAMPLING_GONE || top->tables > 0);
}

static bool goes_on(const struct top *top)
{
    return !system_was_interrupted() && target_is_alive(top->target) && !live_file_lost_pages();
}

static bool is_undisturbed(const struct top *top)
{
    return goes_on(top) && target_mode(top->target) == top->intervals.mode;
}

/* No table is shown for an interval in which the process ends, or switches from events to a
 * summary. */
static bool show_exact(struct top *top)
{
    struct intervals *intervals = &top->intervals;
    if (!top->is_in_interval && !intervals_begin(intervals))
        return !goes_on(top) || print_problem(top->target);
    descendants_begin_intervals(&top->descendants);
    uint64_t start_ns = intervals->start_ns,
             end_ns = time_after(start_ns, top->arguments->interval_ns);
    for (uint64_t now = now_ns(); now < end_ns && is_undisturbed(top); now = now_ns())
        sleep_until(end_ns - now < LOOK_MS * NS_PER_MS ? end_ns : now + LOOK_MS * NS_PER_MS);
    struct profile *profile = is_undisturbed(top) ? intervals_next(intervals) : NULL;
    top->is_in_interval = profile != NULL;
    if (!profile)
        return !is_undisturbed(top) || print_problem(top->target);
    if (top->arguments->children)
        profile = descendants_add_intervals(&top->descendants, profile);
    return profile ? show(top, profile, intervals->start_ns - start_ns, "exact")
                   : print_no_memory();
}

static bool run(struct arguments *arguments, struct target *target)
{
    struct top top = {.arguments = arguments, .target = target};
    system_catch_interruptions();
    if (target->is_outside)
        return run_from_outside(&top);
    names_init(&top.names, target);
    intervals_init(&top.intervals, target, arguments->timeout_ns);
    bool ok = true;
    while (ok && wants_more(&top) && goes_on(&top))
        ok = can_all_be_exact(&top) ? show_exact(&top) : show_sampled(&top);
    if (ok && live_file_lost_pages()) {
        ok = print_error("%s has a file that was cut short while it was read", target->title);
    } else if (ok && !target_is_alive(target)) {
        print_error("%s has ended", target->title);
        ok = top.tables > 0;
    }
    descendants_deinit(&top.descendants);
    intervals_deinit(&top.intervals);
    names_deinit(&top.names);
    return ok;
}

static const struct view *const TOP_VIEWS[] = {&VIEW_BY_FUNCTION, &VIEW_BY_PATH, &VIEW_BY_MODULE,
                                               &VIEW_BY_FILE,     &VIEW_BY_LINE, NULL};

static const struct option OPTIONS[] = {
    {.name = "interval",
     .value = "TIME",
     .help = "what each table covers (1s)",
     .set = option_set_interval},
    {.name = "count", .value = "N", .help = "end after N tables", .set = option_set_count},
    {OPTION_RATE},
    {OPTION_NATIVE},
    {OPTION_CHILDREN},
    {OPTION_TIMEOUT},
    {OPTION_RUNNING},
    {.views = TOP_VIEWS},
    {OPTION_INCLUDE},
    {OPTION_EXCLUDE},
    {OPTION_SORT, .help = "exclusive, inclusive, calls, mean, waiting or name"},
    {OPTION_TOP},
    {OPTION_DEPTH},
    {OPTION_MIN_TIME},
    {OPTION_RAW},
    {OPTION_FULL_NAMES},
    {OPTION_SYMBOLS},
    {OPTION_FORMAT, .help = "table, json or csv"},
    {0},
};

const struct command COMMAND_TOP = {
    .name = "top",
    .help = "a live table of the costliest functions",
    .options = OPTIONS,
    .has_target = true,
    .takes_any_process = true,
    .run = run,
};
