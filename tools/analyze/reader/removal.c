/* Takes functions off a profile's paths, as if they had not been instrumented. */
#include <stdlib.h>

#include "tools/analyze/reader/path_table.h"

static void absorb(struct profile_path *caller, const struct profile_path *removed)
{
    caller->exclusive_ns += removed->exclusive_ns;
    caller->exclusive_net_ns += removed->exclusive_net_ns;
    caller->waiting_ns += removed->waiting_ns;
    caller->exclusive_uncertainty_ns += removed->exclusive_uncertainty_ns;
}

/* No path that stays is merged with one of its ancestors, so inclusive times simply add up. */
static bool add_paths(struct path_table *table, const struct profile *profile, const bool *removed,
                      uint32_t *rows)
{
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = &profile->paths[i];
        uint32_t parent = path->parent == PROFILE_NONE ? PATH_EMPTY : rows[path->parent];
        if (removed[path->function]) {
            rows[i] = parent;
            absorb(path_table_row(table, parent), path);
            continue;
        }
        rows[i] = path_table_add(table, parent, path);
        if (rows[i] == PATH_EMPTY)
            return false;
    }
    return true;
}

bool profile_remove_functions(struct profile *profile, const bool *removed)
{
    struct path_table table;
    uint32_t *rows = calloc(profile->path_count + 1, sizeof *rows);
    uint32_t *places = NULL;
    if (path_table_init(&table) && rows && add_paths(&table, profile, removed, rows))
        places = path_table_install(&table, profile);
    for (size_t i = 0; places && i < profile->thread_count; i++) {
        uint32_t *last_path = &profile->threads[i].last_path;
        if (*last_path != PROFILE_NONE)
            *last_path = places[rows[*last_path]];
    }
    bool done = places != NULL;
    free(places);
    free(rows);
    path_table_deinit(&table);
    return done;
}
