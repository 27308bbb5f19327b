#include "tools/analyze/views/grouping.h"

#include <stdlib.h>
#include <string.h>

struct keyed_function {
    const char *text;
    uint32_t function;
};

void row_add_path(struct row *row, const struct profile *profile, const struct profile_path *path,
                  bool outermost)
{
    row->calls += path->calls;
    row->untimed_calls += path->untimed_calls;
    row->open |= path->open;
    row->lower_bound |= (profile->functions[path->function].flags & FUNCTION_SKIPPED) != 0;
    times_add(&row->exclusive, &(struct times){path->exclusive_ns, path->exclusive_net_ns,
                                               path->waiting_ns, path->exclusive_uncertainty_ns});
    if (outermost)
        times_add(&row->inclusive,
                  &(struct times){path->inclusive_ns, path->inclusive_net_ns,
                                  path->inclusive_waiting_ns, path->inclusive_uncertainty_ns});
}

bool group_paths(struct report *report, const uint32_t *row_of)
{
    const struct profile *profile = report->profile;
    struct {
        uint32_t open_paths;
        bool used;
    } *states = calloc(report->row_count + 1, sizeof *states);
    if (!states)
        return false;

    for (uint32_t i = 0, previous = PROFILE_NONE; i < profile->path_count; previous = i++) {
        const struct profile_path *path = &profile->paths[i];
        for (; previous != path->parent; previous = profile->paths[previous].parent)
            states[row_of[profile->paths[previous].function]].open_paths--;
        uint32_t row = row_of[path->function];
        row_add_path(&report->rows[row], profile, path, states[row].open_paths++ == 0);
        states[row].used = true;
    }

    size_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++)
        if (states[i].used)
            report->rows[kept++] = report->rows[i];
    report->row_count = kept;
    free(states);
    return true;
}

bool group_paths_by_function(struct report *report)
{
    size_t count = report->profile->function_count;
    uint32_t *row_of = calloc(count + 1, sizeof *row_of);
    bool grouped = row_of && report_make_rows(report, count);
    for (uint32_t i = 0; grouped && i < count; i++) {
        report->rows[i].function = row_of[i] = i;
        report->rows[i].name = report->lexicon->entries[i].name;
    }
    grouped = grouped && group_paths(report, row_of);
    free(row_of);
    return grouped;
}

static int compare_texts(const void *left, const void *right)
{
    const char *a = ((const struct keyed_function *)left)->text;
    const char *b = ((const struct keyed_function *)right)->text;
    return strcmp(a ? a : "", b ? b : "");
}

bool group_paths_by_text(struct report *report, const char *const *texts)
{
    size_t count = report->profile->function_count;
    struct keyed_function *keys = calloc(count + 1, sizeof *keys);
    uint32_t *row_of = calloc(count + 1, sizeof *row_of);
    bool grouped = keys && row_of && report_make_rows(report, count);
    if (grouped) {
        for (uint32_t i = 0; i < count; i++)
            keys[i] = (struct keyed_function){texts[i], i};
        qsort(keys, count, sizeof *keys, compare_texts);
        for (uint32_t i = 0, row = 0; i < count; i++) {
            if (compare_texts(&keys[i], &keys[row]) != 0)
                row = i;
            row_of[keys[i].function] = row;
            report->rows[row].name = keys[i].text;
        }
        grouped = group_paths(report, row_of);
    }
    free(keys);
    free(row_of);
    return grouped;
}
