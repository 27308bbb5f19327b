#include "tools/analysis/model/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "core/base/path.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/keyed_table.h"

static int compare_ranks(const struct profile_process *a, const struct profile_process *b)
{
    if (a->rank.number != b->rank.number)
        return a->rank.number < b->rank.number ? -1 : 1;
    return (a->run_id > b->run_id) - (a->run_id < b->run_id);
}

static int compare_processes(const void *left, const void *right, void *processes)
{
    const struct profile_process *a = (struct profile_process *)processes + *(const uint32_t *)left;
    const struct profile_process *b =
        (struct profile_process *)processes + *(const uint32_t *)right;
    if (compare_ranks(a, b))
        return compare_ranks(a, b);
    if (a->start_wall_ns != b->start_wall_ns)
        return a->start_wall_ns < b->start_wall_ns ? -1 : 1;
    /* A forked child has the start of its parent. */
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return (a->trace_id > b->trace_id) - (a->trace_id < b->trace_id);
}

bool rank_list_init(struct rank_list *list, const struct profile *profile)
{
    const struct profile_process *all = profile->processes;
    uint32_t *sorted = calloc(profile->process_count + 1, sizeof *sorted);
    *list = (struct rank_list){0, sorted, calloc(profile->process_count + 1, sizeof(uint32_t))};
    if (!sorted || !list->rank_of)
        return false;
    size_t count = 0;
    for (uint32_t i = 0; i < profile->process_count; i++) {
        list->rank_of[i] = PROFILE_NONE;
        if (all[i].rank.exists)
            sorted[count++] = i;
    }
    qsort_r(sorted, count, sizeof *sorted, compare_processes, profile->processes);
    for (size_t i = 0; i < count; i++) {
        if (!list->count || compare_ranks(&all[sorted[list->count - 1]], &all[sorted[i]]))
            sorted[list->count++] = sorted[i];
        list->rank_of[sorted[i]] = (uint32_t)list->count - 1;
    }
    return true;
}

void rank_list_deinit(struct rank_list *list)
{
    free(list->first_processes);
    free(list->rank_of);
}

/* Ranks that do not know their job are runs of their own, so this goes by the numbers alone. */
bool ranks_describe_missing(const struct profile *profile, struct buffer *out)
{
    struct rank_list list;
    bool ok = rank_list_init(&list, profile);
    uint64_t expected = 0, present = 0, first_missing = 0, next = 0;
    for (size_t i = 0; i < list.count; i++) {
        const struct process_rank *rank = &profile->processes[list.first_processes[i]].rank;
        expected = rank->count > expected ? rank->count : expected;
        present += rank->number >= next;
        first_missing += rank->number == first_missing;
        next = rank->number + 1;
    }
    rank_list_deinit(&list);
    if (present < expected)
        append_format(out, "the job has %" PRIu64 " ranks, but the inputs lack rank %" PRIu64,
                      expected, first_missing);
    if (present + 1 < expected)
        append_format(out, " and %" PRIu64 " more", expected - present - 1);
    return ok;
}

/* Fortran's names are in lower case, like those of other libraries' multiple-precision integers. So
 * they are known by their library: libmpi, libmpi_mpifh, libmpich, libmpifort and the like. */
bool function_is_of_mpi(const struct profile *profile, uint32_t function)
{
    const struct profile_function *known = &profile->functions[function];
    struct span symbol = span_of_text(known->symbol);
    if (known->module == PROFILE_NONE)
        return false;
    return span_starts_with(symbol, "MPI_") || span_starts_with(symbol, "PMPI_") ||
           ((span_starts_with(symbol, "mpi_") || span_starts_with(symbol, "pmpi_")) &&
            span_starts_with(span_of_text(path_base_name(profile->modules[known->module].path)),
                             "libmpi"));
}

struct function_spread spread_of_rank(const struct rank_row *row, uint64_t rank)
{
    struct function_spread spread = {row->function, .ranks = 1};
    for (unsigned measure = 0; measure < SPREAD_MEASURES; measure++) {
        const struct times *times = measure & MEASURE_INCLUSIVE ? &row->inclusive : &row->exclusive;
        uint64_t ns = less(measure & MEASURE_RAW ? times->raw_ns : times->net_ns,
                           measure & MEASURE_RUNNING ? times->waiting_ns : 0);
        spread.of[measure] = (struct spread){ns, ns, ns, rank};
    }
    return spread;
}

void spread_add(struct function_spread *sum, const struct function_spread *more)
{
    if (!sum->ranks) {
        *sum = *more;
        return;
    }
    sum->ranks += more->ranks;
    for (size_t i = 0; i < SPREAD_MEASURES; i++) {
        struct spread *to = &sum->of[i];
        const struct spread *from = &more->of[i];
        to->sum_ns += from->sum_ns;
        to->least_ns = from->least_ns < to->least_ns ? from->least_ns : to->least_ns;
        if (from->most_ns > to->most_ns ||
            (from->most_ns == to->most_ns && from->most_rank < to->most_rank)) {
            to->most_ns = from->most_ns;
            to->most_rank = from->most_rank;
        }
    }
}
