#include "tools/analysis/report/overhead.h"

#include <stdio.h>

#include "tools/analysis/report/inlined_hooks.h"

/* Hooks take most of the time of any short program, and nobody would rebuild a program to save less
 * than this. */
enum { NOTABLE_HOOK_NS = 1000000 };

uint64_t totals_running_ns(const struct profile_totals *totals)
{
    return totals->net_ns > totals->waiting_ns ? totals->net_ns - totals->waiting_ns : 0;
}

bool any_function_skipped(const struct profile *profile)
{
    for (size_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].flags & FUNCTION_SKIPPED)
            return true;
    return false;
}

/* Returns NULL if TRACE_TINY already saves all that it can. */
static const char *setting_to_try(const struct profile *profile, uint64_t untimed_calls)
{
    if (any_function_skipped(profile))
        return NULL;
    return untimed_calls ? "TRACE_TINY=skip" : "TRACE_TINY=count or skip";
}

static void append_remedies(struct buffer *text, const char *setting, bool suggests_build)
{
    if (setting)
        append_format(text, "%s, %s", setting, suggests_build ? "" : "or ");
    append(text, "--suggest-exclusions");
    if (suggests_build)
        append(text,
               ", or a build with `pkg-config --cflags trace-gcc-fast` (or trace-clang-fast)");
}

bool overhead_warning(struct symbolizer *symbolizer, const char **warning)
{
    const struct profile *profile = symbolizer->profile;
    uint64_t hook_ns = 0, running_ns = 0, untimed_calls = 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        hook_ns += profile->processes[i].hook_ns;
        running_ns += totals_running_ns(&profile->processes[i].totals);
        untimed_calls += profile->processes[i].totals.untimed_calls;
    }
    *warning = NULL;
    if (hook_ns < NOTABLE_HOOK_NS || hook_ns <= running_ns / 2)
        return true;

    struct buffer text = {0};
    append_format(&text, "overhead is %.0f%% of the running time, so net times are rough; try ",
                  100 * (double)hook_ns / ((double)hook_ns + (double)running_ns));
    append_remedies(&text, setting_to_try(profile, untimed_calls),
                    inlined_functions_may_have_hooks(symbolizer));
    *warning = symbolizer_keep(symbolizer, &text);
    return !symbolizer->failed;
}
