#include "tools/analysis/merge/reshape.h"

#include <stdlib.h>
#include <string.h>

#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/model/path_table.h"
#include "tools/analysis/model/usage.h"

/* Exactly one of the two is given. */
struct change {
    const bool *removed, *focused;
};

/* Adds one path to the new table, and stores its row. No path that stays is merged with one of its
 * ancestors, so inclusive times simply add up. */
static bool add_path(struct path_table *table, const struct profile_path *path,
                     struct change change, const uint32_t *rows, uint32_t *row)
{
    uint32_t parent = path->parent == PROFILE_NONE ? PATH_EMPTY : rows[path->parent];
    if (change.removed ? change.removed[path->function]
                       : parent == PATH_EMPTY && !change.focused[path->function]) {
        *row = parent;
        return path_table_absorb(table, parent, path);
    }
    *row = path_table_add(table, parent, path);
    return *row != PATH_EMPTY;
}

/* The profile gives up its paths one by one, so that they are never in memory twice. `rows` starts
 * as each path's row in the profile, and becomes its row in the table. */
static bool move_paths(struct path_table *table, struct profile *profile, struct change change,
                       uint32_t *rows)
{
    bool ok = true;
    for (size_t i = 0; ok && i < profile->path_count; i++) {
        struct profile_path path;
        packed_array_take(&profile->path_rows, rows[i], &path);
        ok = add_path(table, &path, change, rows, &rows[i]);
        path_free_durations(&path);
    }
    path_rows_deinit(&profile->path_rows);
    profile->row_of_path = NULL;
    profile->path_count = 0;
    return ok;
}

static void move(uint32_t *path, const uint32_t *map)
{
    if (*path != PROFILE_NONE)
        *path = map[*path];
}

/* Renumbers all that refers to a path. */
static void move_references(struct profile *profile, const uint32_t *map)
{
    for (size_t i = 0; i < profile->thread_count; i++)
        move(&profile->threads[i].last_path, map);
    for (size_t i = 0; profile->load_state && i < profile->load_state->rows.count; i++)
        move(&profile->load_state->path_of_row[i], map);
    for (size_t i = 0; i < profile->line_count; i++)
        move(&profile->lines[i].path, map);
    size_t count;
    for (struct profile_usage *usage = profile_usage(profile, &count); count--; usage++)
        move(&usage->path, map);
}

static void update_usage(struct profile *profile, struct change change)
{
    size_t count, kept = 0;
    struct profile_usage *usage = profile_usage(profile, &count);
    for (size_t i = 0; i < count; i++)
        if (usage[i].kind <= USAGE_IO && (change.removed || usage[i].path != PROFILE_NONE))
            usage[kept++] = usage[i];
    profile->usage.bytes = kept * sizeof *usage;
    profile->has_rough_peaks |= count > 0;
    profile->inclusive_allocations = NULL;
}

static void update_functions(struct profile *profile, struct change change)
{
    struct load_state *state = profile->load_state;
    for (size_t i = 0; i < profile->function_count; i++) {
        struct profile_function *function = &profile->functions[i];
        if (change.removed && !change.removed[i])
            continue;
        if (function->folded)
            path_free_durations(function->folded);
        function->folded = NULL;
        if (state)
            state->is_cut = true;
        if (state && state->keeps_traces && change.removed)
            state->is_removed[i] = true;
    }
}

static bool reshape(struct profile *profile, struct change change)
{
    struct path_table table;
    uint32_t *rows = profile->row_of_path;
    path_table_init(&table);
    bool done = move_paths(&table, profile, change, rows);
    if (done)
        move_references(profile, rows);
    free(rows); /* before installing, which is when memory peaks */
    uint32_t *places = done ? path_table_install(&table, profile) : NULL;
    done = places != NULL;
    if (done) {
        move_references(profile, places);
        update_usage(profile, change);
        update_functions(profile, change);
    }
    free(places);
    path_table_deinit(&table);
    return done;
}

bool profile_remove_functions(struct profile *profile, const bool *removed)
{
    return reshape(profile, (struct change){.removed = removed});
}

/* `enclosing` gets for each path the nearest line at or above it. */
static bool list_lines(struct profile *profile, const bool *is_line, uint32_t *enclosing)
{
    struct buffer lines = {0};
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        enclosing[i] = path->parent == PROFILE_NONE ? PROFILE_NONE : enclosing[path->parent];
        if (!is_line[path->function] || path->parent == PROFILE_NONE)
            continue;
        struct profile_line line = {i,
                                    PATH_AT(profile, path->parent)->function,
                                    enclosing[i],
                                    path->function,
                                    path->inclusive,
                                    path->exclusive};
        enclosing[i] = (uint32_t)(lines.bytes / sizeof line);
        buffer_put(&lines, &line, sizeof line);
    }
    profile->line_count = lines.bytes / sizeof *profile->lines;
    profile->lines = lines.bytes ? malloc(lines.bytes) : NULL;
    bool ok = !lines.failed && (profile->lines || !lines.bytes);
    if (profile->lines)
        memcpy(profile->lines, lines.data, lines.bytes);
    buffer_deinit(&lines);
    return ok;
}

bool profile_separate_lines(struct profile *profile)
{
    bool *is_line = calloc(profile->function_count + 1, sizeof *is_line), has_any = false;
    for (size_t i = 0; is_line && i < profile->function_count; i++)
        has_any |= is_line[i] = profile->functions[i].flags & FUNCTION_LINE;
    uint32_t *enclosing = has_any ? calloc(profile->path_count + 1, sizeof *enclosing) : NULL;
    bool was_cut = profile->load_state->is_cut;
    bool ok = is_line && (!has_any || (enclosing && list_lines(profile, is_line, enclosing) &&
                                       profile_remove_functions(profile, is_line)));
    profile->load_state->is_cut = was_cut;
    free(enclosing);
    free(is_line);
    return ok;
}

bool profile_focus(struct profile *profile, const bool *focused)
{
    struct load_state *state = profile->load_state;
    if (state && state->keeps_traces) {
        free(state->is_focused);
        state->is_focused = malloc(profile->function_count + 1);
        if (!state->is_focused)
            return false;
        memcpy(state->is_focused, focused, profile->function_count);
    }
    return reshape(profile, (struct change){.focused = focused});
}
