#include "tools/analysis/output/html/pruning.h"

#include <math.h>
#include <stdlib.h>

static double share_of(const struct report *report, const struct times *times, bool running)
{
    struct selection measure = {.raw = !running, .running = running};
    uint64_t whole_ns = selected_ns(&measure, &report->total.exclusive);
    return whole_ns ? (double)selected_ns(&measure, times) / (double)whole_ns : 0;
}

double weight_of(const struct report *report, const struct times *times)
{
    return fmax(share_of(report, times, false), share_of(report, times, true));
}

static int compare_falling(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

void sort_heaviest_first(double *weights, size_t count)
{
    qsort(weights, count, sizeof *weights, compare_falling);
}

bool *keep_heaviest(const double *weights, size_t count, size_t limit)
{
    double *sorted = calloc(count + 1, sizeof *sorted);
    bool *kept = sorted ? calloc(count + 1, sizeof *kept) : NULL;
    for (size_t i = 0; kept && count <= limit && i < count; i++)
        kept[i] = weights[i] != NEVER_KEPT;
    if (kept && count > limit && limit) {
        memcpy(sorted, weights, count * sizeof *sorted);
        sort_heaviest_first(sorted, count);
        size_t last = limit - 1, ties = 0;
        while (ties <= last && sorted[last - ties] == sorted[last])
            ties++;
        for (size_t i = 0; i < count; i++) {
            bool wins_tie = ties && weights[i] == sorted[last];
            ties -= wins_tie;
            kept[i] = weights[i] != NEVER_KEPT && (wins_tie || weights[i] > sorted[last]);
        }
    }
    free(sorted);
    return kept;
}
