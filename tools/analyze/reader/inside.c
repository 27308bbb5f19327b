/* Finds what went on inside one call, by replaying its thread from its start to its end. */
#include <stdlib.h>
#include <string.h>

#include "tools/analyze/reader/failure.h"
#include "tools/analyze/reader/path_table.h"
#include "tools/analyze/reader/rereading.h"

/* How a node of the tally lies to the call. */
struct relation {
    bool is_on_the_way; /* it and its ancestors are the call's outer frames */
    bool has_figures;   /* in its subtree */
    uint32_t row;       /* in the table, if it is the call or inside it */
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
    const struct path_tree *rows = &look->profile->origin->rows;
    uint32_t row = look->call->place.row;
    look->depth = rows->details[row].depth;
    look->stack = calloc(look->depth, sizeof *look->stack);
    for (uint32_t i = look->depth; look->stack && i-- > 0; row = rows->nodes[row].parent)
        look->stack[i] = rows->nodes[row].frame - 1;
    return look->stack != NULL;
}

static bool add_node(struct look *look, uint32_t index, const struct path_time *time,
                     struct relation *relations)
{
    const struct path_node *node = &look->tally.tree.nodes[index];
    uint32_t depth = look->tally.tree.details[index].depth;
    const struct relation *parent = &relations[node->parent];
    struct relation *own = &relations[index];
    if (depth == 0) {
        own->is_on_the_way = true;
        return true;
    }
    struct profile_path path = path_of_node(node, time);
    path.function = source_index_of(&look->source->function_of_id, node->frame / 2);
    if (depth <= look->depth) {
        own->is_on_the_way = parent->is_on_the_way && path.function == look->stack[depth - 1];
        if (depth < look->depth || !own->is_on_the_way)
            return true;
    } else if (parent->row == PATH_EMPTY || !own->has_figures) {
        return true;
    } else if (path.function == PROFILE_NONE || look->profile->origin->is_removed[path.function]) {
        own->row = parent->row;
        path_absorb(path_table_row(&look->table, own->row), &path);
        return true;
    }
    own->row = path_table_add(&look->table, parent->row, &path);
    return own->row != PATH_EMPTY;
}

/* A call that took no time has no node, but still its row. */
static bool fill_table(struct look *look)
{
    const struct path_tree *tree = &look->tally.tree;
    struct path_time *times = calloc(tree->count, sizeof *times);
    struct relation *relations = calloc(tree->count, sizeof *relations);
    struct profile_path root = {.function = look->stack[look->depth - 1]};
    double unpaid_ticks;
    bool ok = times && relations &&
              net_time_of_paths(&look->source->timing, tree, times, &unpaid_ticks) &&
              path_table_add(&look->table, PATH_EMPTY, &root) != PATH_EMPTY;
    if (ok)
        relations[PATH_EMPTY].is_on_the_way = true;
    for (uint32_t i = tree->count - 1; ok && i > PATH_EMPTY; i--) {
        relations[i].has_figures |= tree->nodes[i].calls || tree->nodes[i].ticks;
        relations[tree->nodes[i].parent].has_figures |= relations[i].has_figures;
    }
    for (uint32_t i = 1; ok && i < tree->count; i++)
        ok = add_node(look, i, &times[i], relations);
    free(times);
    free(relations);
    return ok;
}

static bool keep_list(struct look *look, struct profile_path **paths, size_t *count)
{
    struct profile_path *list = NULL;
    uint32_t *places =
        path_table_lay_out(&look->table, look->profile->function_count, &list, count);
    *paths = places ? arena_allocate(look->profile->arena, *count * sizeof *list) : NULL;
    if (*paths) {
        list[0].calls = look->call->has_start;
        list[0].open = !look->call->has_end;
        for (size_t i = 0; i < *count; i++)
            list[i].labels = look->profile->paths[look->call->path].labels;
        memcpy(*paths, list, *count * sizeof *list);
    }
    free(places);
    free(list);
    return *paths != NULL;
}

bool profile_look_inside(struct profile *profile, const struct profile_span *call,
                         struct profile_path **paths, size_t *count, struct profile_error *error)
{
    if (!rereading_is_possible(profile, error))
        return false;
    struct look look = {.profile = profile, .call = call, .source = source_of(profile, call)};
    if (!look.source || call->kind != SPAN_CALL || call->place.row == PATH_EMPTY)
        return profile_fail(error, PROFILE_BAD_SELECTION, "that is no call from a walk");
    const char *name = look.source->file.name;
    struct filter filter;
    filter_init(&filter);
    filter_cut_threads(&filter);
    filter.from_ticks = call->place.start_ticks;
    filter.to_ticks = call->place.end_ticks;
    filter.is_one_stack = true;
    filter.stack_id = call->stack;
    bool is_ready = filter_add_thread(&filter, call->place.thread_id) && list_stack(&look) &&
                    tally_init(&look.tally) && path_table_init(&look.table);
    bool is_read = is_ready && rereading_run(look.source, &filter, NULL, &look.tally, error);
    bool ok = is_read && fill_table(&look) && keep_list(&look, paths, count);
    if (!is_ready || (is_read && !ok))
        profile_fail_for_memory(error, name);
    filter_deinit(&filter);
    tally_deinit(&look.tally);
    path_table_deinit(&look.table);
    free(look.stack);
    return ok;
}
