#include "tools/ctl/measure/difference.h"

#include <stdlib.h>
#include <string.h>

#include "tools/analysis/base/arena.h"

/* This takes the place of the parent in the key for a function's figures on folded paths. */
#define FOLDED_PARENT (PROFILE_NONE - 1)

enum { DRIFT_SHARE = 1000 };

void earlier_totals_deinit(struct earlier_totals *earlier_totals)
{
    keyed_table_deinit(&earlier_totals->paths);
    *earlier_totals = (struct earlier_totals){0};
}

/* Turns `later` into the difference, and `earlier` into the new total. A net time is an estimate
 * and may have fallen, so the difference is kept from going below 0. */
static void advance(uint64_t *earlier, uint64_t *later)
{
    uint64_t total = *later;
    *later = total > *earlier ? total - *earlier : 0;
    *earlier = total;
}

static void advance_parts(struct wait_parts *earlier, struct wait_parts *later)
{
    advance(&earlier->blocked, &later->blocked);
    advance(&earlier->preempted, &later->preempted);
}

static void advance_margins(struct margins *earlier, struct margins *later)
{
    advance(&earlier->below_ns, &later->below_ns);
    advance(&earlier->above_ns, &later->above_ns);
}

static void advance_times(struct times *earlier, struct times *later)
{
    advance(&earlier->raw_ns, &later->raw_ns);
    advance(&earlier->net_ns, &later->net_ns);
    advance(&earlier->waiting_ns, &later->waiting_ns);
    advance_parts(&earlier->waiting_parts, &later->waiting_parts);
    advance_margins(&earlier->margins, &later->margins);
}

/* Returns whether anything happened on the path. The totals of an idle path also drift a little, as
 * the clock's rate becomes better known. */
static bool advance_path(struct profile_path *earlier, struct profile_path *later)
{
    advance(&earlier->calls, &later->calls);
    advance(&earlier->untimed_calls, &later->untimed_calls);
    advance_times(&earlier->inclusive, &later->inclusive);
    advance_times(&earlier->exclusive, &later->exclusive);
    bool was_open = earlier->open;
    earlier->open = later->open;
    return later->calls || later->open || was_open ||
           later->inclusive.raw_ns > 1 + earlier->inclusive.raw_ns / DRIFT_SHARE;
}

/* Finds or adds the earlier figures of a path. The key has the function's module, offset and
 * symbol, because its index may differ from one load to the next. */
static struct profile_path *earlier_path(struct earlier_totals *earlier_totals,
                                         const struct profile *profile, uint32_t parent,
                                         uint32_t index, struct buffer *key)
{
    const struct profile_function *function = &profile->functions[index];
    key->bytes = 0;
    buffer_put_varint(key, parent);
    buffer_put_varint(key, function->offset);
    if (function->module != PROFILE_NONE)
        buffer_put_string(key, span_of_text(profile->modules[function->module].path));
    buffer_put_string(key, span_of_text(function->symbol));
    return key->failed ? NULL : keyed_table_put(&earlier_totals->paths, buffer_span(key));
}

static bool advance_paths(struct earlier_totals *earlier_totals, struct profile *profile,
                          struct buffer *key)
{
    uint32_t *places = calloc(profile->path_count + 1, sizeof *places);
    bool *is_active = calloc(profile->path_count + 1, sizeof *is_active);
    bool ok = places && is_active;
    for (size_t i = 0; ok && i < profile->path_count; i++) {
        struct profile_path *path = PATH_AT(profile, i);
        uint32_t parent = path->parent == PROFILE_NONE ? PROFILE_NONE : places[path->parent];
        struct profile_path *earlier =
            earlier_path(earlier_totals, profile, parent, path->function, key);
        ok = earlier != NULL;
        if (ok) {
            places[i] = (uint32_t)(earlier - (struct profile_path *)keyed_table_item(
                                                 &earlier_totals->paths, 0));
            is_active[i] = advance_path(earlier, path);
            ok = profile_change_path(profile, i, path);
        }
    }
    for (size_t i = profile->path_count; ok && i-- > 0;) {
        struct profile_path *path = PATH_AT(profile, i);
        if (!is_active[i]) {
            path->inclusive.raw_ns = 0;
            ok = profile_change_path(profile, i, path);
        } else if (path->parent != PROFILE_NONE) {
            is_active[path->parent] = true;
        }
    }
    free(is_active);
    free(places);
    return ok;
}

static bool advance_folded(struct earlier_totals *earlier_totals, struct profile *profile,
                           struct buffer *key)
{
    for (uint32_t i = 0; i < profile->function_count; i++) {
        struct profile_function *function = &profile->functions[i];
        if (!function->folded)
            continue;
        struct profile_path *earlier = earlier_path(earlier_totals, profile, FOLDED_PARENT, i, key);
        struct profile_path *later = arena_allocate(profile->arena, sizeof *later);
        if (!earlier || !later)
            return false;
        *later = *function->folded;
        function->folded = advance_path(earlier, later) ? later : NULL;
    }
    return true;
}

/* A summary merges the threads that have ended, so only the growth of their number tells how many
 * ended in this interval. A single entry stands for those threads. */
static void advance_threads(struct earlier_totals *earlier_totals, struct profile *profile)
{
    struct profile_thread ended = {0};
    uint64_t ended_threads = 0;
    uint32_t count = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        if (profile->threads[i].ended) {
            ended = profile->threads[i];
            ended_threads += ended.members;
        } else {
            profile->threads[count++] = profile->threads[i];
        }
    }
    advance(&earlier_totals->ended_threads, &ended_threads);
    ended.members = ended_threads;
    if (ended_threads)
        profile->threads[count++] = ended;
    profile->thread_count = count;
    profile->processes->thread_count = count;
}

bool subtract_earlier_totals(struct earlier_totals *earlier_totals, struct profile *profile)
{
    struct profile_process *process = profile->processes;
    advance(&earlier_totals->totals.calls, &process->totals.calls);
    advance(&earlier_totals->totals.untimed_calls, &process->totals.untimed_calls);
    advance(&earlier_totals->totals.raw_ns, &process->totals.raw_ns);
    advance(&earlier_totals->totals.net_ns, &process->totals.net_ns);
    advance(&earlier_totals->totals.waiting_ns, &process->totals.waiting_ns);
    advance_parts(&earlier_totals->totals.waiting_parts, &process->totals.waiting_parts);
    advance_margins(&earlier_totals->totals.margins, &process->totals.margins);
    advance(&earlier_totals->hook_ns, &process->hook_ns);
    advance(&earlier_totals->dropped_events, &process->dropped_events);
    advance_threads(earlier_totals, profile);

    earlier_totals->paths.item_bytes = sizeof(struct profile_path);
    struct buffer key = {0};
    bool ok = advance_paths(earlier_totals, profile, &key) &&
              advance_folded(earlier_totals, profile, &key);
    buffer_deinit(&key);
    return ok;
}

bool drop_idle_paths(struct profile *profile)
{
    /* Each item says at first whether the path stays, and later which index it gets. */
    uint32_t *places = calloc(profile->path_count + 1, sizeof *places);
    if (!places)
        return false;
    for (size_t i = profile->path_count; i-- > 0;) {
        const struct profile_path *path = PATH_AT(profile, i);
        places[i] |= path->calls || path->inclusive.raw_ns;
        if (path->parent != PROFILE_NONE)
            places[path->parent] |= places[i];
    }
    uint32_t count = 0;
    bool ok = true;
    for (size_t i = 0; i < profile->path_count; i++) {
        struct profile_path path = *PATH_AT(profile, i);
        places[i] = places[i] ? count++ : PROFILE_NONE;
        path.parent = path.parent == PROFILE_NONE ? PROFILE_NONE : places[path.parent];
        if (places[i] == PROFILE_NONE)
            continue;
        profile->row_of_path[places[i]] = profile->row_of_path[i];
        ok &= profile_change_path(profile, places[i], &path);
    }
    profile->path_count = count;
    for (size_t i = 0; i < profile->thread_count; i++)
        if (profile->threads[i].last_path != PROFILE_NONE)
            profile->threads[i].last_path = places[profile->threads[i].last_path];
    free(places);
    return ok;
}
