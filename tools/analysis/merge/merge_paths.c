/* Adds the paths of a trace's events and of its totals to the path table, and sums them by labels.
 */
#include <stdlib.h>

#include "tools/analysis/merge/trace_merge.h"
#include "tools/analysis/model/usage.h"

static uint32_t add_path(struct trace_merge *merge, uint32_t parent, struct profile_path path)
{
    struct merger *merger = merge->merger;
    struct profile_totals own = totals_of_path(&path, parent == PATH_EMPTY);
    add_totals(&merge->process.totals, own);
    add_totals(&merger->profile->labels[path.labels].totals, own);
    if (path.labels) {
        struct label_share *share = keyed_table_put(&merge->shares, KEY_OF_ID(path.labels));
        if (!share)
            return PATH_EMPTY;
        share->labels = path.labels;
        add_totals(&share->totals, own);
    }
    path.labels = merger->profile->load_state->has_labels_apart ? path.labels : 0;
    uint32_t row = path_table_add(&merger->paths, parent, &path);
    return row != PATH_EMPTY && merge_path_of_rank(merge, row, &path) ? row : PATH_EMPTY;
}

/* `rows` and `labels` are indexed by the paths of the tally's sums. `labels` is packed, since most
 * traces have none. */
static bool add_summed_path(struct trace_merge *merge, uint32_t index, uint32_t *rows,
                            struct packed_array *labels)
{
    const struct loaded_trace *trace = merge->trace;
    struct path_sums *sums = &merge->tally->sums;
    struct path_key key = path_index_take(&sums->index, index);
    struct profile_path path = path_sums_take(sums, index);
    uint64_t set;
    packed_array_get(labels, key.parent, &set);
    if (!path_key_is_call(key)) {
        set = profile_index_of(&trace->labels_of_id, path_frame_labels(key.frame));
    } else {
        path.function = profile_index_of(&trace->function_of_id, key.frame / 2);
        path.labels = (uint32_t)set;
        rows[index] = add_path(merge, rows[key.parent], path);
        path_free_durations(&path);
    }
    return (!path_key_is_call(key) || rows[index] != PATH_EMPTY) &&
           (!set || packed_array_put(labels, index, &set));
}

static bool add_sums(struct trace_merge *merge)
{
    struct tally *tally = merge->tally;
    uint32_t *rows = calloc(tally->sums.index.count, sizeof *rows);
    struct packed_array labels = PACKED_ARRAY_OF(uint64_t);
    bool ok = rows != NULL;
    for (uint32_t i = 1; ok && i < tally->sums.index.count; i++)
        ok = add_summed_path(merge, i, rows, &labels);
    for (uint32_t i = 0; ok && i < tally->tree.count; i++)
        merge->last_rows[i] = rows[merge->last_rows[i]];
    packed_array_deinit(&labels);
    free(rows);
    return ok;
}

static bool add_total_paths(struct trace_merge *merge)
{
    struct loaded_trace *trace = merge->trace;
    struct totals *totals = &trace->file.totals;
    bool ok = true;
    for (size_t i = 0; ok && i < totals->path_count; i++) {
        struct profile_path path;
        packed_array_take(&totals->paths, i, &path);
        if (filter_takes_labels(&trace->filter, path.labels)) {
            path.function = profile_index_of(&trace->function_of_id, path.function);
            path.labels = profile_index_of(&trace->labels_of_id, path.labels);
            uint32_t parent =
                path.parent == PROFILE_NONE ? PATH_EMPTY : merge->total_rows[path.parent];
            merge->total_rows[i] = add_path(merge, parent, path);
            ok = merge->total_rows[i] != PATH_EMPTY;
        }
        path_free_durations(&path);
    }
    return ok;
}

static bool add_folded(struct trace_merge *merge)
{
    struct profile *profile = merge->merger->profile;
    const struct loaded_trace *trace = merge->trace;
    size_t count;
    const struct profile_path *folded = totals_folded(&trace->file.totals, &count);
    if (count && trace->filter.cuts_labels)
        return profile_warn(profile,
                            "%s: what functions did on folded paths is not known by label, so "
                            "their totals are too low",
                            trace->file.name);
    for (size_t i = 0; i < count; i++) {
        uint32_t index = profile_index_of(&trace->function_of_id, folded[i].function);
        struct profile_function *function = &profile->functions[index];
        if (!function->folded)
            function->folded = arena_allocate(profile->arena, sizeof *folded);
        struct profile_path *sum = (struct profile_path *)function->folded;
        if (!sum || !path_add_figures(sum, &folded[i]))
            return false;
        sum->parent = PROFILE_NONE;
        sum->function = index;
        struct profile_path own = folded[i];
        own.function = index;
        if (!merge_path_of_rank(merge, PATH_EMPTY, &own))
            return false;
    }
    return true;
}

bool merge_settle_paths(struct trace_merge *merge)
{
    struct loaded_trace *trace = merge->trace;
    double unpaid_ticks;
    if (!path_sums_settle(&merge->tally->sums, &trace->timing, &unpaid_ticks))
        return false;
    struct replay_totals sum = merge_sum_of_events(merge);
    merge->paid = timing_as_paid(&trace->timing, &sum, unpaid_ticks);
    return totals_add_up(&trace->file.totals);
}

/* Until merger_finish, a usage's path is a row of the path table. */
static bool add_usage(struct trace_merge *merge)
{
    struct profile *profile = merge->merger->profile;
    const struct loaded_trace *trace = merge->trace;
    struct cursor records = cursor_over(buffer_span(&trace->file.totals.usage));
    if (records.left && trace->filter.cuts_labels)
        return profile_warn(profile,
                            "%s: a summary does not know allocations, locks and I/O by label",
                            trace->file.name);
    bool ok = true, has_allocations = false, has_peak = false;
    for (struct usage_totals_record record;
         ok && record_read(&records, CHUNK_USAGE_TOTALS, &record);) {
        bool has_path = record.kind <= USAGE_IO;
        has_allocations |= record.kind == USAGE_ALLOCATIONS;
        has_peak |= record.kind == USAGE_HEAP_OF_PROCESS;
        ok = profile_add_usage(
            profile, &record,
            has_path && record.row ? merge->total_rows[record.row - 1] : PATH_EMPTY,
            profile_index_of(&trace->function_of_id, has_path ? record.holder : record.row));
    }
    profile->has_rough_peaks |= has_allocations && !has_peak;
    return ok;
}

bool merge_paths(struct trace_merge *merge)
{
    return add_sums(merge) && add_total_paths(merge) && add_folded(merge) && add_usage(merge);
}
