#include "tools/analysis/report/ranking.h"

#include <stdlib.h>
#include <string.h>

#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/ranges.h"

/* One row while it is being ranked. A flat list counts as a tree in which every row is a root, so
 * the same code ranks both. Nothing here recurses, because a path may be millions of frames
 * deep. */
struct rank {
    uint64_t key;
    uint32_t row;
    uint32_t family; /* the parent's row plus 1, or 0 for a root */
};

/* A thread that ran no instrumented code is ranked by its CPU time. Otherwise a busy one would come
 * after thousands of threads that only wait. */
static uint64_t cost_ns(const struct report *report, const struct row *row, enum which_time which)
{
    return row->untraced && !row->inclusive.raw_ns
               ? row->cpu_ns
               : range_rank_ns(row_selected_range(report, row, which));
}

static uint64_t key_of(const struct report *report, const struct row *row)
{
    const struct selection *selection = &report->selection;
    bool is_by_time = selection->sort == SORT_EXCLUSIVE || selection->sort == SORT_INCLUSIVE;
    if (report->view->shape == SHAPE_USAGE || (report->view->columns && is_by_time))
        return row->weight;
    if (selection->sort >= SORT_MIN)
        return row_percentile_ns(row, selection->sort - SORT_MIN);
    switch (selection->sort) {
    case SORT_EXCLUSIVE:
        return cost_ns(report, row, TIME_EXCLUSIVE);
    case SORT_CALLS:
        return row->calls;
    case SORT_MEAN:
        return range_rank_ns(row_mean_range(report, row));
    case SORT_WAITING:
        return row_waiting(report, row)->waiting_ns;
    case SORT_NAME:
        return 0;
    default:
        return cost_ns(report, row, TIME_INCLUSIVE);
    }
}

static int compare_keys(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static int compare_siblings(const void *left, const void *right, void *context)
{
    const struct rank *a = left, *b = right;
    const struct report *report = context;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    if (a->key != b->key)
        return compare_keys(left, right);
    const char *a_name = ROW_AT(report, a->row)->name, *b_name = ROW_AT(report, b->row)->name;
    int by_name = strcmp(a_name ? a_name : "", b_name ? b_name : "");
    return by_name ? by_name : compare_keys(left, right);
}

/* Lists the rows that pass --depth and --min-time, in their present order, and sets their entries
 * in `sizes` to 1. */
static size_t filter(const struct report *report, struct rank *ranks, uint32_t *sizes)
{
    const struct selection *selection = &report->selection;
    size_t count = 0;
    for (uint32_t i = 0; i < report->row_count; i++) {
        const struct row *row = ROW_AT(report, i);
        if ((row->parent != PROFILE_NONE && !sizes[row->parent]) ||
            (selection->depth && row->depth >= selection->depth) ||
            (row->untraced ? row->cpu_ns : selected_ns(selection, &row->inclusive)) <
                selection->min_time_ns)
            continue;
        sizes[i] = 1;
        ranks[count++] = (struct rank){key_of(report, row), i, row->parent + 1};
    }
    return count;
}

/* Moves the `kept` best rows of a tree to the front. A row counts as much as the best row below it,
 * and wins a tie against that row. A row is therefore never chosen without its callers. */
static bool choose_branches(const struct report *report, struct rank *ranks, size_t count,
                            size_t kept)
{
    uint64_t *best = calloc(report->row_count + 1, sizeof *best);
    if (!best)
        return false;
    for (size_t i = count; i-- > 0;) {
        struct rank *rank = &ranks[i];
        if (report->selection.sort == SORT_NAME)
            rank->key = cost_ns(report, ROW_AT(report, rank->row), TIME_INCLUSIVE);
        if (rank->key < best[rank->row + 1])
            rank->key = best[rank->row + 1];
        if (best[rank->family] < rank->key)
            best[rank->family] = rank->key;
    }
    free(best);
    qsort(ranks, count, sizeof *ranks, compare_keys);
    for (size_t i = 0; i < kept; i++)
        ranks[i].key = key_of(report, ROW_AT(report, ranks[i].row));
    return true;
}

/* `ranks` lists siblings together, and a parent before its children. Each row's entry in `sizes`
 * grows to the size of its subtree, and is then replaced by its new position. */
static bool rearrange(struct report *report, const struct rank *ranks, size_t count,
                      uint32_t *sizes)
{
    bool lists_paths = report->view->lists_paths;
    struct row *rows = lists_paths ? NULL : calloc(count + 1, sizeof *rows);
    struct listed_path *listed = lists_paths ? calloc(count + 1, sizeof *listed) : NULL;
    if (!rows && !listed)
        return false;
    for (size_t i = count; i-- > 0;)
        if (ranks[i].family)
            sizes[ranks[i].family - 1] += sizes[ranks[i].row];
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t parent = ranks[i].family ? sizes[ranks[i].family - 1] : PROFILE_NONE;
        if (i == 0 || ranks[i].family != ranks[i - 1].family)
            next = parent + 1;
        uint32_t position = next;
        next += sizes[ranks[i].row];
        sizes[ranks[i].row] = position;
        if (listed) {
            listed[position] = (struct listed_path){ranks[i].row, parent};
        } else {
            rows[position] = report->rows[ranks[i].row];
            rows[position].parent = parent;
        }
    }
    free(report->rows);
    report->rows = rows;
    report->listed = listed;
    report->row_count = count;
    return true;
}

static size_t cut_to_top(struct report *report, size_t count)
{
    size_t top = report->selection.top;
    size_t kept = top && count > top ? top : count;
    report->cut_rows += count - kept;
    return kept;
}

static bool rank_with(struct report *report, struct rank *ranks, uint32_t *sizes)
{
    size_t passed = filter(report, ranks, sizes), kept = cut_to_top(report, passed);
    report->filtered_rows = report->row_count - passed;
    bool is_tree = report->view->shape == SHAPE_TREE || report->view->shape == SHAPE_USAGE;
    if (is_tree && kept < passed && !choose_branches(report, ranks, passed, kept))
        return false;
    qsort_r(ranks, is_tree ? kept : passed, sizeof *ranks, compare_siblings, report);
    return rearrange(report, ranks, kept, sizes);
}

bool rank_rows(struct report *report)
{
    if (!view_is_ranked(report->view)) {
        report->row_count = cut_to_top(report, report->row_count);
        return true;
    }
    struct rank *ranks = calloc(report->row_count + 1, sizeof *ranks);
    uint32_t *sizes = calloc(report->row_count + 1, sizeof *sizes);
    bool ranked = ranks && sizes && rank_with(report, ranks, sizes);
    free(ranks);
    free(sizes);
    return ranked;
}
