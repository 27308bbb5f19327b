#include "tools/analysis/report/overhead.h"

#include <stdio.h>

#include "tools/analysis/report/inlined_hooks.h"
#include "tools/analysis/report/ranges.h"

/* Hooks take most of the time of any short program, and nobody would rebuild a program to save less
 * than this. */
enum { NOTABLE_HOOK_NS = 1000000 };

/* On a busy machine, stalls hold waits for a core. They alone are no reason to change a build. */
enum { NOTABLE_HOOK_PARTS = 10 };

/* Two shares that are closer would lead to the same decision. */
enum { NOTABLE_POINTS = 5 };

uint64_t totals_running_ns(const struct profile_totals *totals)
{
    return totals->net_ns > totals->waiting_ns ? totals->net_ns - totals->waiting_ns : 0;
}

static bool any_module_hooked(const struct profile *profile)
{
    for (size_t i = 0; i < profile->module_count; i++)
        if (profile->modules[i].hooked_functions)
            return true;
    return false;
}

/* A build comes first, because only that brings back the optimisation that the hooks have cost. */
static void append_next_step(struct buffer *text, struct symbolizer *symbolizer)
{
    const char *package =
        any_module_hooked(symbolizer->profile) ? NULL : package_without_inlined_hooks(symbolizer);
    if (package)
        append_format(text, "a build with `pkg-config --cflags %s`", package);
    else
        append(text, "--suggest-exclusions");
}

void append_overhead_share(struct buffer *out, const struct profile_process *processes,
                           size_t count)
{
    struct times running = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t ns = totals_running_ns(&processes[i].totals);
        running.raw_ns += ns + processes[i].hook_ns + processes[i].stall_ns;
        running.net_ns += ns;
        margins_add(&running.margins, processes[i].totals.margins);
    }
    double all_ns = running.raw_ns ? (double)running.raw_ns : 1;
    double measured = 100 * (double)(running.raw_ns - running.net_ns) / all_ns;
    double likely =
        100 * (double)(running.raw_ns - range_rank_ns(range_of_times(&running, NULL))) / all_ns;
    if (likely - measured < NOTABLE_POINTS)
        append_format(out, "%.0f%% of the running time", likely);
    else
        append_format(out, "about %.0f%% of the running time (%.0f%% measured)", likely, measured);
}

bool overhead_warning(struct report *report, struct overlap overlap)
{
    struct symbolizer *symbolizer = report->symbolizer;
    const struct profile *profile = symbolizer->profile;
    uint64_t hook_ns = 0, stall_ns = 0, running_ns = 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        hook_ns += profile->processes[i].hook_ns;
        running_ns += totals_running_ns(&profile->processes[i].totals);
        stall_ns += profile->processes[i].stall_ns;
    }
    bool has_overlap = overlap.ns >= NOTABLE_HOOK_NS && overlap.ns > running_ns / 4;
    if (!has_overlap && (hook_ns < NOTABLE_HOOK_NS || hook_ns < running_ns / NOTABLE_HOOK_PARTS ||
                         hook_ns + stall_ns <= running_ns / 2))
        return true;

    struct buffer text = {0};
    append(&text, "overhead is ");
    append_overhead_share(&text, profile->processes, profile->process_count);
    if (has_overlap) {
        append_format(&text,
                      ", if the processor would overlap short calls, as those in %s; "
                      "try trace-ctl sample",
                      display_name(&report->display_names, overlap.function));
    } else {
        append(&text, ", so net times are rough; try ");
        append_next_step(&text, symbolizer);
    }
    report->overhead_warning = symbolizer_keep(symbolizer, &text);
    return !symbolizer->failed;
}
