#include "tools/analysis/model/overlap.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"

/* A path does not tell which thread had it, so each may have had all of the time. */
static void widen_totals(struct profile_totals *totals, uint64_t more_ns)
{
    totals->margins.below_ns =
        least(totals->margins.below_ns + more_ns, less(totals->net_ns, totals->waiting_ns));
}

/* html/page/model/range.js does the same for a window. */
bool profile_widen_overlapping(struct profile *profile, struct overlap *overlap)
{
    *overlap = (struct overlap){0, PROFILE_NONE};
    if (!profile_has_function(profile, FUNCTION_OVERLAPS))
        return true;
    uint64_t *more_ns = calloc(profile->path_count + 1, sizeof *more_ns), most_ns = 0;
    bool ok = more_ns;
    for (size_t i = profile->path_count; ok && i-- > 0;) {
        struct profile_path *path = PATH_AT(profile, i);
        if (profile->functions[path->function].flags & FUNCTION_OVERLAPS) {
            uint64_t ns = less(path->exclusive.net_ns, path->exclusive.waiting_ns);
            more_ns[i] += less(ns, path->exclusive.margins.below_ns);
            path->exclusive.margins.below_ns = ns;
            overlap->ns += ns;
            overlap->function = ns > most_ns ? path->function : overlap->function;
            most_ns = ns > most_ns ? ns : most_ns;
        }
        path->inclusive.margins.below_ns += more_ns[i];
        more_ns[path->parent == PROFILE_NONE ? profile->path_count : path->parent] += more_ns[i];
        ok = !more_ns[i] || profile_change_path(profile, i, path);
    }
    for (size_t i = 0; ok && i < profile->thread_count; i++)
        widen_totals(&profile->threads[i].totals, more_ns[profile->path_count]);
    for (size_t i = 0; ok && i < profile->process_count; i++)
        widen_totals(&profile->processes[i].totals, more_ns[profile->path_count]);
    free(more_ns);
    return ok;
}
