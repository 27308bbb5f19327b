#include "tools/analysis/cursor/call_profile.h"

#include <stdlib.h>

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/cursor/pass.h"
#include "tools/analysis/model/failure.h"
#include "tools/analysis/model/path_table.h"

/* How a path that the pass found relates to the call. */
struct relation {
    bool is_on_the_way; /* the path is the call's own, or that of one of its callers */
    uint32_t depth;
    uint32_t row; /* in the table, if it is the call or inside it */
};

struct call_replay {
    struct profile *profile;
    const struct profile_span *call;
    struct loaded_trace *trace;
    uint32_t *stack; /* the functions of the call's frames, outermost first */
    uint32_t depth;
    struct pass pass;
    struct path_table table;
};

static struct loaded_trace *trace_of(const struct profile *profile, const struct profile_span *call)
{
    size_t count;
    struct loaded_trace **traces = load_state_traces(profile->load_state, &count);
    for (size_t i = 0; i < count && call->thread < profile->thread_count; i++)
        if (traces[i] && traces[i]->process == profile->threads[call->thread].process)
            return traces[i];
    return NULL;
}

static bool list_stack(struct call_replay *replay)
{
    const struct path_index *rows = &replay->profile->load_state->rows;
    uint32_t row = replay->call->place.row;
    for (struct path_key key = path_index_key(rows, row); path_key_is_call(key);
         key = path_index_key(rows, key.parent))
        replay->depth++;
    replay->stack = calloc(replay->depth, sizeof *replay->stack);
    for (uint32_t i = replay->depth; replay->stack && i-- > 0;
         row = path_index_key(rows, row).parent)
        replay->stack[i] = path_index_key(rows, row).frame - 1;
    return replay->stack != NULL;
}

static bool add_node(struct call_replay *replay, uint32_t index, struct relation *relations)
{
    struct path_key key = path_index_key(&replay->pass.tally.sums.index, index);
    struct profile_path path = path_sums_take(&replay->pass.tally.sums, index);
    const struct relation *parent = &relations[key.parent];
    struct relation *own = &relations[index];
    uint32_t depth = own->depth = parent->depth + path_key_is_call(key);
    if (depth == 0) {
        own->is_on_the_way = true;
        return true;
    }
    path.function = profile_index_of(&replay->trace->function_of_id, key.frame / 2);
    if (depth <= replay->depth) {
        own->is_on_the_way = parent->is_on_the_way && path.function == replay->stack[depth - 1];
        if (depth < replay->depth || !own->is_on_the_way)
            return true;
    } else if (parent->row == PATH_EMPTY) {
        return true;
    } else if (path.function == PROFILE_NONE ||
               replay->profile->load_state->is_removed[path.function]) {
        own->row = parent->row;
        return path_table_absorb(&replay->table, own->row, &path);
    }
    own->row = path_table_add(&replay->table, parent->row, &path);
    return own->row != PATH_EMPTY;
}

/* The root is added first, because a call that took no time has no path in the tally but must have
 * one in the result. */
static bool fill_table(struct call_replay *replay)
{
    struct path_sums *sums = &replay->pass.tally.sums;
    struct profile_path root = {.function = replay->stack[replay->depth - 1]};
    double unpaid_ticks;
    if (!tally_spill(&replay->pass.tally, sums) ||
        !path_sums_settle(sums, &replay->trace->timing, &unpaid_ticks))
        return false;
    struct relation *relations = calloc(sums->index.count, sizeof *relations);
    bool ok = relations && path_table_add(&replay->table, PATH_EMPTY, &root) != PATH_EMPTY;
    if (ok)
        relations[PATH_EMPTY].is_on_the_way = true;
    for (uint32_t i = 1; ok && i < sums->index.count; i++)
        ok = add_node(replay, i, relations);
    free(relations);
    return ok;
}

static bool list_paths(struct call_replay *replay, struct profile *result)
{
    uint32_t *places = path_table_install(&replay->table, result);
    bool is_listed = places != NULL;
    free(places);
    if (!is_listed)
        return false;
    struct profile_path *root = PATH_AT(result, 0);
    root->calls = replay->call->has_start;
    root->open = !replay->call->has_end;
    return profile_change_path(result, 0, root);
}

static bool run_pass(struct call_replay *replay, const struct filter *filter,
                     struct profile_error *error)
{
    const struct load_state *state = replay->profile->load_state;
    replay->pass = (struct pass){state, .chunks = {replay->trace, .filter = filter}};
    if (!pass_start(&replay->pass, error))
        return false;
    while (pass_step(&replay->pass))
        pass_show_progress(&replay->pass);
    load_state_show_progress(state, PROGRESS_PAUSED, NULL, 0);
    return pass_finish(&replay->pass, error);
}

struct profile *profile_of_call(struct profile *profile, const struct profile_span *call,
                                struct profile_error *error)
{
    if (!pass_is_possible(profile, error))
        return NULL;
    struct call_replay replay = {
        .profile = profile, .call = call, .trace = trace_of(profile, call)};
    if (!replay.trace || call->kind != SPAN_CALL || call->place.row == PATH_EMPTY) {
        profile_fail(error, PROFILE_BAD_SELECTION, "that is no call from an event cursor");
        return NULL;
    }
    const char *name = replay.trace->file.name;
    struct filter filter;
    filter_init(&filter);
    filter_cut_threads(&filter);
    filter.from_ticks = call->place.start_ticks;
    filter.to_ticks = call->place.end_ticks;
    filter.is_one_stack = true;
    filter.stack_id = call->stack;
    path_table_init(&replay.table);
    bool is_ready = filter_add_thread(&filter, call->place.thread_id) && list_stack(&replay);
    bool is_read = is_ready && run_pass(&replay, &filter, error);
    struct profile *result = calloc(1, sizeof *result);
    bool ok = is_read && result && fill_table(&replay) && list_paths(&replay, result);
    if (!is_ready || (is_read && !ok))
        profile_fail_for_memory(error, name);
    filter_deinit(&filter);
    pass_deinit(&replay.pass);
    path_table_deinit(&replay.table);
    free(replay.stack);
    if (ok)
        return result;
    profile_destroy(result);
    return NULL;
}
