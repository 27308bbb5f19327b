/* Lists the processes and threads of a combined summary. */
#include "core/base/arithmetic.h"
#include "tools/analysis/merge/rank_times.h"
#include "tools/analysis/merge/trace_merge.h"

static struct profile_totals rest_of(struct profile_totals all, struct profile_totals part)
{
    return (struct profile_totals){less(all.calls, part.calls),
                                   less(all.untimed_calls, part.untimed_calls),
                                   less(all.raw_ns, part.raw_ns),
                                   less(all.net_ns, part.net_ns),
                                   less(all.waiting_ns, part.waiting_ns),
                                   {less(all.waiting_parts.blocked, part.waiting_parts.blocked),
                                    less(all.waiting_parts.preempted, part.waiting_parts.preempted),
                                    less(all.waiting_parts.kernel, part.waiting_parts.kernel)},
                                   {less(all.margins.below_ns, part.margins.below_ns),
                                    less(all.margins.above_ns, part.margins.above_ns)}};
}

/* If the file has no margins, they follow from all that was taken out of the raw time. */
static struct profile_totals with_margins(const struct trace_merge *merge,
                                          struct profile_totals totals)
{
    if (!(merge->trace->file.totals.process.flags & TOTALS_HAVE_MARGINS))
        totals.margins = margins_of_uncertainty(
            (totals.raw_ns - totals.net_ns) / UNCERTAINTIES_PER_COST, totals.untimed_calls > 0);
    return totals;
}

/* Adds the label shares of a process, which start at `*next`. Under a selection of labels, it also
 * reduces the process's totals to the selected shares. */
static bool add_shares(struct trace_merge *merge, uint32_t process, size_t *next)
{
    const struct loaded_trace *trace = merge->trace;
    struct profile_totals *totals = &merge->process.totals;
    struct profile_totals unlabelled = *totals;
    struct profile_totals taken = {0};
    keyed_table_deinit(&merge->shares);
    const struct label_share *shares = (const void *)trace->file.combined.shares.data;
    size_t count = trace->file.combined.shares.bytes / sizeof *shares;
    for (; *next < count && shares[*next].process == process; ++*next) {
        const struct label_share *share = &shares[*next];
        struct profile_totals of_share = with_margins(merge, share->totals);
        unlabelled = rest_of(unlabelled, of_share);
        uint32_t index = profile_index_of(&trace->labels_of_id, share->labels);
        if (index == PROFILE_NONE || index == 0)
            continue;
        struct label_share *kept = keyed_table_put(&merge->shares, KEY_OF_ID(index));
        if (!kept)
            return false;
        kept->labels = index;
        add_totals(&kept->totals, of_share);
        add_totals(&taken, of_share);
    }
    if (filter_takes_labels(&trace->filter, 0))
        add_totals(&taken, unlabelled);
    if (trace->filter.cuts_labels) {
        *totals = taken;
        merge->process.rank.mpi = merge->process.rank.mpi_threads = (struct times){0};
    }
    return true;
}

static bool add_threads(struct trace_merge *merge, uint32_t process, size_t *next)
{
    size_t path_count = merge->trace->file.totals.path_count;
    const struct buffer *list = &merge->trace->file.combined.threads;
    const struct profile_thread *threads = (const void *)list->data;
    for (; *next < list->bytes / sizeof *threads && threads[*next].process == process; ++*next) {
        struct profile_thread thread = threads[*next];
        thread.last_path =
            thread.last_path < path_count ? merge->total_rows[thread.last_path] : PATH_EMPTY;
        thread.members += thread.members == 0;
        thread.totals = with_margins(merge, thread.totals);
        if (!merge_list_thread(merge, thread))
            return false;
    }
    merge_pool_threads(merge);
    return true;
}

/* Returns a process as it counts in this file. If the file itself is incomplete, any of its
 * processes may be the one that lacks something. */
static struct profile_process as_in_file(struct profile_process process,
                                         const struct profile_process *file, bool is_first)
{
    process.file = file->file;
    process.file_bytes = is_first ? file->file_bytes : 0;
    process.is_summary = process.rank.is_combined = true;
    process.rank.is_partial = process.rank.detail == DETAIL_OWN_ROWS;
    process.complete &= file->complete;
    process.lost_events_known &= file->complete;
    process.ended = file->ended > process.ended ? file->ended : process.ended;
    return process;
}

/* Call this before the file's processes are listed. */
static bool add_rank_times(const struct trace_merge *merge)
{
    const struct profile *profile = merge->merger->profile;
    struct rank_times *times = profile->load_state->rank_times;
    const struct combined *combined = &merge->trace->file.combined;
    const struct keyed_table *functions = &merge->trace->function_of_id;
    const struct function_spread *spreads = (const void *)combined->spreads.data;
    for (size_t i = 0; times && i < combined->spreads.bytes / sizeof *spreads; i++) {
        struct function_spread spread = spreads[i];
        spread.function = profile_index_of(functions, spread.function);
        if (spread.function != PROFILE_NONE && !rank_times_add_spread(times, &spread))
            return false;
    }
    const struct rank_row *rows = (const void *)combined->rank_rows.data;
    for (size_t i = 0; i < combined->rank_rows.bytes / sizeof *rows; i++) {
        struct rank_row row = rows[i];
        row.process += (uint32_t)profile->process_count;
        row.function = profile_index_of(functions, row.function);
        if (row.function != PROFILE_NONE)
            rank_times_add_path(times, PATH_EMPTY, &row);
    }
    return true;
}

bool merge_combined(struct trace_merge *merge)
{
    struct profile *profile = merge->merger->profile;
    const struct trace_file *file = &merge->trace->file;
    if (!add_rank_times(merge))
        return false;
    size_t next_thread = 0;
    size_t next_share = 0;
    struct profile_process whole = merge->process;
    size_t count;
    const struct profile_process *processes = combined_processes(&file->combined, &count);
    for (uint32_t i = 0; i < count; i++) {
        merge->process = as_in_file(processes[i], &whole, i == 0);
        merge->process.totals = with_margins(merge, merge->process.totals);
        merge->process.first_thread = (uint32_t)profile->thread_count;
        if (!add_shares(merge, i, &next_share) || !add_threads(merge, i, &next_thread) ||
            !merge_list_process(merge))
            return false;
    }
    if (file->totals.process.flags & TOTALS_INCOMPLETE)
        profile->complete = profile->lost_events_known = false;
    return true;
}
