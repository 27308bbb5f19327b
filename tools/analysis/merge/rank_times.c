#include "tools/analysis/merge/rank_times.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "tools/analysis/base/spool.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/model/failure.h"
#include "tools/platform/system.h"

/* An item of the spool is so many varints, followed by a byte with their length. */
enum { ITEM_NUMBERS = 9, ITEM_BYTES = ITEM_NUMBERS * VARINT_MAX_BYTES + 1 };

struct rank_times {
    struct spool spool;
    bool has_paths, is_settled;
    const char *obstacle;
    struct rank_spreads result;
};

/* A rank while its items come off the spool, which gives the processes from last to first. */
struct open_rank {
    struct keyed_table rows; /* struct rank_row by function */
    uint32_t first_process;  /* in the profile's order */
    bool is_partial;
};

struct settling {
    struct profile *profile;
    struct rank_times *times;
    struct rank_list list;
    struct open_rank *ranks;
    bool *is_outermost; /* by path: none of its callers is the same function */
    bool has_folded;
    uint32_t outside; /* the function that stands for the time outside calls, if it has a path */
};

struct rank_times *rank_times_create(void)
{
    struct rank_times *times = calloc(1, sizeof *times);
    if (times)
        times->result.spreads = KEYED_TABLE_OF(struct function_spread);
    return times;
}

void rank_times_destroy(struct rank_times *times)
{
    if (!times)
        return;
    spool_deinit(&times->spool);
    keyed_table_deinit(&times->result.spreads);
    buffer_deinit(&times->result.partial_rows);
    free(times);
}

void rank_times_add_path(struct rank_times *times, uint32_t path_row, const struct rank_row *row)
{
    if (!times)
        return;
    const uint64_t numbers[ITEM_NUMBERS] = {
        path_row,
        row->process,
        row->function,
        row->exclusive.raw_ns,
        row->exclusive.net_ns,
        row->exclusive.waiting_ns,
        row->inclusive.raw_ns,
        row->inclusive.net_ns,
        row->inclusive.waiting_ns,
    };
    uint8_t item[ITEM_BYTES], *end = item;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        end = varint_store(end, numbers[i]);
    *end = (uint8_t)(end - item);
    spool_push(&times->spool, item, *end + 1u);
    times->has_paths = true;
}

static struct times read_times(struct cursor *in)
{
    struct times times = {.raw_ns = cursor_varint(in)};
    times.net_ns = cursor_varint(in);
    times.waiting_ns = cursor_varint(in);
    return times;
}

static bool pop(struct spool *spool, uint32_t *path_row, struct rank_row *row)
{
    uint8_t item[UINT8_MAX], bytes;
    if (!spool_pop(spool, &bytes, 1) || !spool_pop(spool, item, bytes))
        return false;
    struct cursor in = cursor_over((struct span){item, bytes});
    *path_row = (uint32_t)cursor_varint(&in);
    row->process = (uint32_t)cursor_varint(&in);
    row->function = (uint32_t)cursor_varint(&in);
    row->exclusive = read_times(&in);
    row->inclusive = read_times(&in);
    return true;
}

bool rank_times_has_paths(const struct rank_times *times)
{
    return times && times->has_paths;
}

bool rank_times_add_spread(struct rank_times *times, const struct function_spread *spread)
{
    struct function_spread *sum =
        keyed_table_put(&times->result.spreads, KEY_OF_ID(spread->function));
    if (sum)
        spread_add(sum, spread);
    return sum != NULL;
}

/* A combined summary has the spreads of whole functions over whole ranks, and nothing finer. */
static const char *find_obstacle(const struct settling *settling)
{
    const struct profile *profile = settling->profile;
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        if (!process->rank.exists)
            continue;
        const struct profile_process *first =
            &profile->processes[settling->list.first_processes[settling->list.rank_of[i]]];
        if (process->rank.is_combined && process->rank.detail == DETAIL_NONE)
            return "a summary among the inputs lacks the ranks' times by function; give the ranks' "
                   "own traces";
        if (process->rank.is_combined && profile->load_state->is_cut)
            return "a summary of several ranks has only the times of whole functions; give "
                   "--focus, --include, --exclude and --label to the first step of merging";
        if (process->file != first->file &&
            (process->rank.detail == DETAIL_IN_SPREADS || first->rank.detail == DETAIL_IN_SPREADS))
            return "a rank is in a summary and in another input too; keep the traces of a rank in "
                   "one folder until they are merged, and give each only once";
    }
    return NULL;
}

static bool survey_paths(struct settling *settling)
{
    const struct profile *profile = settling->profile;
    uint32_t *open = calloc(profile->function_count + 1, sizeof *open);
    settling->is_outermost = open ? calloc(profile->path_count + 1, sizeof(bool)) : NULL;
    for (uint32_t i = 0, previous = PROFILE_NONE; settling->is_outermost && i < profile->path_count;
         previous = i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        for (; previous != path->parent; previous = PATH_AT(profile, previous)->parent)
            open[PATH_AT(profile, previous)->function]--;
        settling->is_outermost[i] = open[path->function]++ == 0;
        if (profile->functions[path->function].flags & FUNCTION_OUTSIDE)
            settling->outside = path->function;
    }
    for (size_t i = 0; i < profile->function_count; i++)
        settling->has_folded |= profile->functions[i].folded != NULL;
    free(open);
    return settling->is_outermost != NULL;
}

static bool add_row(struct settling *settling, const struct rank_row *row)
{
    uint32_t rank = settling->list.rank_of[row->process];
    if (rank == PROFILE_NONE)
        return true;
    struct rank_row *sum = keyed_table_put(&settling->ranks[rank].rows, KEY_OF_ID(row->function));
    if (!sum)
        return false;
    sum->process = row->process;
    sum->function = row->function;
    times_add(&sum->exclusive, &row->exclusive);
    times_add(&sum->inclusive, &row->inclusive);
    return true;
}

/* The time counts as it does in --by-function. That of a function which has been taken off the
 * paths goes to its caller, and folded paths count by their functions. */
static bool add_item(struct settling *settling, uint32_t path_row, struct rank_row row)
{
    const struct profile *profile = settling->profile;
    if (path_row == PATH_EMPTY)
        return (!profile->processes[row.process].rank.is_combined &&
                !profile->functions[row.function].folded) ||
               add_row(settling, &row);
    uint32_t path = profile->load_state->path_of_row[path_row];
    if (path == PROFILE_NONE)
        return true;
    uint32_t function = PATH_AT(profile, path)->function;
    if (function != row.function || !settling->is_outermost[path])
        row.inclusive = (struct times){0};
    row.function = function;
    return (settling->has_folded && profile->functions[function].flags & FUNCTION_OVERFLOW) ||
           add_row(settling, &row);
}

/* Adds what only the threads of a process know. Once its rank is whole, that joins the spreads. */
static bool close_process(struct settling *settling, uint32_t index)
{
    const struct profile *profile = settling->profile;
    const struct profile_process *process = &profile->processes[index];
    if (!process->rank.exists)
        return true;
    struct rank_row outside = {.process = index, .function = settling->outside};
    for (uint32_t i = 0; i < process->thread_count; i++)
        times_add(&outside.exclusive, &profile->threads[process->first_thread + i].outside);
    outside.inclusive = outside.exclusive;
    bool ok = outside.function == PROFILE_NONE || !outside.exclusive.raw_ns ||
              add_row(settling, &outside);
    struct open_rank *rank = &settling->ranks[settling->list.rank_of[index]];
    if (index != rank->first_process)
        return ok;
    struct buffer *partial_rows = &settling->times->result.partial_rows;
    for (size_t i = 0; ok && i < rank->rows.count; i++) {
        const struct rank_row *row = keyed_table_item(&rank->rows, i);
        struct function_spread spread = spread_of_rank(row, process->rank.number);
        if (rank->is_partial)
            buffer_put(partial_rows, row, sizeof *row);
        else
            ok = rank_times_add_spread(settling->times, &spread);
    }
    keyed_table_deinit(&rank->rows);
    return ok && !partial_rows->failed;
}

/* A rank that is in the spreads of a summary already cannot be taken out of them again. */
static void open_ranks(struct settling *settling, bool keeps_partial_ranks)
{
    struct profile *profile = settling->profile;
    for (uint32_t i = (uint32_t)profile->process_count; i-- > 0;) {
        const struct process_rank *own = &profile->processes[i].rank;
        if (!own->exists)
            continue;
        struct open_rank *rank = &settling->ranks[settling->list.rank_of[i]];
        rank->rows.item_bytes = sizeof(struct rank_row);
        rank->first_process = i;
        rank->is_partial |=
            keeps_partial_ranks && own->is_partial && own->detail != DETAIL_IN_SPREADS;
    }
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].rank.exists)
            profile->processes[i].rank.is_partial =
                settling->ranks[settling->list.rank_of[i]].is_partial;
}

static bool empty_spool(struct settling *settling)
{
    const struct profile *profile = settling->profile;
    uint32_t open_processes = (uint32_t)profile->process_count, path_row;
    bool ok = true;
    for (struct rank_row row; ok && pop(&settling->times->spool, &path_row, &row);) {
        /* The rows of a combined summary come in no order of its processes. */
        while (ok && open_processes > row.process + 1 &&
               !profile->processes[row.process].rank.is_combined)
            ok = close_process(settling, --open_processes);
        ok = ok && add_item(settling, path_row, row);
    }
    while (ok && open_processes)
        ok = close_process(settling, --open_processes);
    return ok;
}

static bool settle(struct settling *settling, bool keeps_partial_ranks)
{
    struct rank_times *times = settling->times;
    if (!rank_list_init(&settling->list, settling->profile))
        return false;
    times->obstacle = find_obstacle(settling);
    times->result.rank_count = settling->list.count;
    if (times->obstacle || !settling->list.count)
        return true;
    settling->ranks = calloc(settling->list.count, sizeof *settling->ranks);
    if (!settling->ranks)
        return false;
    open_ranks(settling, keeps_partial_ranks);
    return survey_paths(settling) && empty_spool(settling);
}

bool rank_times_settle(struct profile *profile, bool keeps_partial_ranks,
                       struct profile_error *error)
{
    struct rank_times *times = profile->load_state->rank_times;
    if (!times)
        return true;
    struct settling settling = {profile, times, .outside = PROFILE_NONE};
    bool ok = settle(&settling, keeps_partial_ranks);
    for (size_t i = 0; settling.ranks && i < settling.list.count; i++)
        keyed_table_deinit(&settling.ranks[i].rows);
    free(settling.ranks);
    free(settling.is_outermost);
    rank_list_deinit(&settling.list);
    int failure = times->spool.error;
    spool_deinit(&times->spool);
    if (!ok || failure == ENOMEM)
        return profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    times->is_settled = !failure;
    return !failure ||
           profile_fail(error, PROFILE_UNREADABLE, "cannot keep the times of the ranks in %s: %s",
                        system_temporary_folder(), strerror(failure));
}

const struct rank_spreads *rank_times_spreads(const struct profile *profile)
{
    const struct rank_times *times = profile->load_state ? profile->load_state->rank_times : NULL;
    return times && times->is_settled && !times->obstacle ? &times->result : NULL;
}

const char *rank_times_obstacle(const struct profile *profile)
{
    return profile->load_state->rank_times->obstacle;
}
