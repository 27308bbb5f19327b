#include "tools/analysis/model/unseen_ends.h"

#include "core/base/arithmetic.h"

static uint32_t flags_at(const struct profile *profile, uint32_t path)
{
    return path == PROFILE_NONE ? 0 : profile->functions[PATH_AT(profile, path)->function].flags;
}

static struct untimed_bound all_of(const struct times *times)
{
    return (struct untimed_bound){times->net_ns, less(times->net_ns, times->waiting_ns)};
}

/* A caller that is no path may have run, or waited, for all of the threads' time outside calls. */
static struct untimed_bound time_outside_calls(const struct profile *profile)
{
    struct untimed_bound sum = {0};
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct profile_thread *thread = &profile->threads[i];
        uint64_t life_ns = profile->processes[thread->process].duration_ns * thread->members;
        if (thread->totals.calls)
            untimed_bound_add(&sum, (struct untimed_bound){less(life_ns, thread->totals.net_ns) +
                                                               thread->outside.net_ns,
                                                           thread->outside.net_ns});
    }
    return sum;
}

static bool add(struct profile *profile, uint32_t index, struct path_doubts more)
{
    struct profile_path *path = PATH_AT(profile, index);
    if (!path->doubts)
        path->doubts = (uint32_t)(profile->doubts.bytes / sizeof more) + 1;
    struct path_doubts *sum = buffer_item(&profile->doubts, path->doubts - 1, sizeof more);
    if (!sum)
        return false;
    doubt_add(&sum->exclusive, more.exclusive);
    doubt_add(&sum->inclusive, more.inclusive);
    return profile_change_path(profile, index, path);
}

/* The functions that have jumped to this one end with it. What they lose, their caller gains. */
static bool spread(struct profile *profile, uint32_t index, struct untimed_bound outside)
{
    const struct profile_path *path = PATH_AT(profile, index);
    uint32_t caller = path->parent;
    while (flags_at(profile, caller) & FUNCTION_JUMPED_TO_UNSEEN)
        caller = PATH_AT(profile, caller)->parent;
    struct doubt doubt = {.below = all_of(&path->exclusive)};
    if (flags_at(profile, index) & FUNCTION_ENDED_AT_JUMP)
        doubt.above =
            caller == PROFILE_NONE ? outside : all_of(&PATH_AT(profile, caller)->exclusive);
    bool ok = add(profile, index, (struct path_doubts){doubt, doubt});
    for (uint32_t at = path->parent; ok && at != caller; at = PATH_AT(profile, at)->parent)
        ok = add(profile, at, (struct path_doubts){.inclusive = doubt});
    return ok &&
           (caller == PROFILE_NONE ||
            add(profile, caller, (struct path_doubts){.exclusive = {doubt.above, doubt.below}}));
}

bool profile_bound_unseen_ends(struct profile *profile)
{
    if (!profile_has_function(profile, FUNCTION_END_UNSEEN))
        return true;
    bool ok = true;
    for (uint32_t i = 0; ok && profile->doubts.bytes && i < profile->path_count; i++) {
        struct profile_path *path = PATH_AT(profile, i);
        path->doubts = 0;
        ok = profile_change_path(profile, i, path);
    }
    buffer_deinit(&profile->doubts);
    struct untimed_bound outside = time_outside_calls(profile);
    for (uint32_t i = 0; ok && i < profile->path_count; i++) {
        /* Most calls of a library's function come from elsewhere, and their returns are seen. */
        uint32_t flags = flags_at(profile, i);
        if (flags & FUNCTION_END_UNSEEN &&
            (!(flags & FUNCTION_LIBRARY) ||
             flags_at(profile, PATH_AT(profile, i)->parent) & FUNCTION_JUMPED_TO_UNSEEN))
            ok = spread(profile, i, outside);
    }
    return ok;
}

struct path_doubts profile_doubts_of(const struct profile *profile, const struct profile_path *path)
{
    const struct path_doubts *all = (const struct path_doubts *)profile->doubts.data;
    return path->doubts ? all[path->doubts - 1] : (struct path_doubts){0};
}
