/* Finds what went on inside one call, by replaying its thread from its start to its end. */
#include <stdlib.h>

#include "tools/analysis/merge/rereading.h"
#include "tools/analysis/model/failure.h"
#include "tools/analysis/model/path_table.h"

/* How a path of the tally lies to the call. */
struct relation {
    bool is_on_the_way; /* it and its ancestors are the call's outer frames */
    uint32_t depth;
    uint32_t row; /* in the table, if it is the call or inside it */
};

struct look {
    struct profile *profile;
    const struct profile_span *call;
    struct source *source;
    uint32_t *stack; /* the functions of the call's frames, outermost first */
    uint32_t depth;
    struct tally tally;
    struct path_table table;
};

static struct source *source_of(const struct profile *profile, const struct profile_span *call)
{
    size_t count;
    struct source **sources = origin_sources(profile->origin, &count);
    for (size_t i = 0; i < count && call->thread < profile->thread_count; i++)
        if (sources[i] && sources[i]->process == profile->threads[call->thread].process)
            return sources[i];
    return NULL;
}

static bool list_stack(struct look *look)
{
    const struct path_index *rows = &look->profile->origin->rows;
    uint32_t row = look->call->place.row;
    for (struct path_key key = path_index_key(rows, row); path_key_is_call(key);
         key = path_index_key(rows, key.parent))
        look->depth++;
    look->stack = calloc(look->depth, sizeof *look->stack);
    for (uint32_t i = look->depth; look->stack && i-- > 0; row = path_index_key(rows, row).parent)
        look->stack[i] = path_index_key(rows, row).frame - 1;
    return look->stack != NULL;
}

static bool add_node(struct look *look, uint32_t index, struct relation *relations)
{
    struct path_key key = path_index_key(&look->tally.sums.index, index);
    struct profile_path path = path_sums_take(&look->tally.sums, index);
    const struct relation *parent = &relations[key.parent];
    struct relation *own = &relations[index];
    uint32_t depth = own->depth = parent->depth + path_key_is_call(key);
    if (depth == 0) {
        own->is_on_the_way = true;
        return true;
    }
    path.function = source_index_of(&look->source->function_of_id, key.frame / 2);
    if (depth <= look->depth) {
        own->is_on_the_way = parent->is_on_the_way && path.function == look->stack[depth - 1];
        if (depth < look->depth || !own->is_on_the_way)
            return true;
    } else if (parent->row == PATH_EMPTY) {
        return true;
    } else if (path.function == PROFILE_NONE || look->profile->origin->is_removed[path.function]) {
        own->row = parent->row;
        return path_table_absorb(&look->table, own->row, &path);
    }
    own->row = path_table_add(&look->table, parent->row, &path);
    return own->row != PATH_EMPTY;
}

/* A call that took no time has no node, but still its row. */
static bool fill_table(struct look *look)
{
    struct path_sums *sums = &look->tally.sums;
    struct profile_path root = {.function = look->stack[look->depth - 1]};
    double unpaid_ticks;
    if (!tally_spill(&look->tally, sums) ||
        !path_sums_settle(sums, &look->source->timing, &unpaid_ticks))
        return false;
    struct relation *relations = calloc(sums->index.count, sizeof *relations);
    bool ok = relations && path_table_add(&look->table, PATH_EMPTY, &root) != PATH_EMPTY;
    if (ok)
        relations[PATH_EMPTY].is_on_the_way = true;
    for (uint32_t i = 1; ok && i < sums->index.count; i++)
        ok = add_node(look, i, relations);
    free(relations);
    return ok;
}

static bool list_paths(struct look *look, struct profile *inside)
{
    uint32_t *places = path_table_install(&look->table, inside);
    bool is_listed = places != NULL;
    free(places);
    if (!is_listed)
        return false;
    struct profile_path *root = PATH_AT(inside, 0);
    root->calls = look->call->has_start;
    root->open = !look->call->has_end;
    return profile_change_path(inside, 0, root);
}

struct profile *profile_look_inside(struct profile *profile, const struct profile_span *call,
                                    struct profile_error *error)
{
    if (!rereading_is_possible(profile, error))
        return NULL;
    struct look look = {.profile = profile, .call = call, .source = source_of(profile, call)};
    if (!look.source || call->kind != SPAN_CALL || call->place.row == PATH_EMPTY) {
        profile_fail(error, PROFILE_BAD_SELECTION, "that is no call from a walk");
        return NULL;
    }
    const char *name = look.source->file.name;
    struct filter filter;
    filter_init(&filter);
    filter_cut_threads(&filter);
    filter.from_ticks = call->place.start_ticks;
    filter.to_ticks = call->place.end_ticks;
    filter.is_one_stack = true;
    filter.stack_id = call->stack;
    path_table_init(&look.table);
    bool is_ready = filter_add_thread(&filter, call->place.thread_id) && list_stack(&look) &&
                    tally_init(&look.tally);
    bool is_read = is_ready && rereading_run(look.source, &filter, NULL, &look.tally, error);
    struct profile *inside = calloc(1, sizeof *inside);
    bool ok = is_read && inside && fill_table(&look) && list_paths(&look, inside);
    if (!is_ready || (is_read && !ok))
        profile_fail_for_memory(error, name);
    filter_deinit(&filter);
    tally_deinit(&look.tally);
    path_table_deinit(&look.table);
    free(look.stack);
    if (ok)
        return inside;
    profile_destroy(inside);
    return NULL;
}
