/* --imbalance: for each function its least, mean and most time over the ranks of a job. The rows
 * are ranked by the excess of the most over the mean, which is what an even division would save. */
#include <inttypes.h>

#include "tools/analysis/merge/rank_times.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/views/views.h"

enum part { PART_LEAST, PART_MEAN, PART_MOST, PART_EXCESS, PART_MOST_RANK, PART_RANKS, PART_COUNT };

/* What report->facts has. */
struct facts {
    struct row cause; /* the row outside MPI with the greatest excess, if its weight is not 0 */
    int64_t in_mpi[]; /* by function: its own time inside calls of MPI, less that outside them */
};

static struct facts *facts_of(const struct report *report)
{
    return (void *)report->facts.data;
}

static unsigned measure_of(const struct selection *selection)
{
    return (selection->sort == SORT_INCLUSIVE ? MEASURE_INCLUSIVE : 0u) |
           (selection->raw ? MEASURE_RAW : 0u) | (selection->running ? MEASURE_RUNNING : 0u);
}

/* A rank that never ran the function has spent no time in it. */
static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    static const struct function_spread none;
    const struct rank_spreads *all = rank_times_spreads(report->profile);
    const struct function_spread *found = keyed_table_find(&all->spreads, KEY_OF_ID(row->function));
    found = found ? found : &none;
    const struct spread *spread = &found->of[measure_of(&report->selection)];
    uint64_t mean_ns = (spread->sum_ns + all->rank_count / 2) / all->rank_count;
    const uint64_t numbers[PART_COUNT] = {
        [PART_LEAST] = found->ranks < all->rank_count ? 0 : spread->least_ns,
        [PART_MEAN] = mean_ns,
        [PART_MOST] = spread->most_ns,
        [PART_EXCESS] = spread->most_ns > mean_ns ? spread->most_ns - mean_ns : 0,
        [PART_MOST_RANK] = spread->most_rank,
        [PART_RANKS] = found->ranks,
    };
    bool is_unknown =
        part == PART_MOST_RANK ? !spread->most_ns : part != PART_RANKS && !report->has_clock;
    return is_unknown ? value_text(NULL) : value_integer(numbers[part]);
}

/* Samples also see what MPI calls in turn, such as sched_yield. */
static bool find_time_in_mpi(struct report *report)
{
    const struct profile *profile = report->profile;
    size_t bytes = sizeof(struct facts) + profile->function_count * sizeof(int64_t);
    if (!buffer_reserve(&report->facts, bytes))
        return false;
    struct facts *facts = memset(report->facts.data, 0, bytes);
    uint32_t mpi_depth = UINT32_MAX;
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        if (path->depth <= mpi_depth)
            mpi_depth = function_is_of_mpi(profile, path->function) ? path->depth : UINT32_MAX;
        uint64_t ns = mpi_depth == UINT32_MAX ? -path->exclusive.raw_ns : path->exclusive.raw_ns;
        facts->in_mpi[path->function] = (int64_t)((uint64_t)facts->in_mpi[path->function] + ns);
    }
    return true;
}

static bool is_in_mpi(const struct report *report, const struct row *row)
{
    return function_is_of_mpi(report->profile, row->function) ||
           facts_of(report)->in_mpi[row->function] > 0;
}

static bool build(struct report *report)
{
    const struct rank_spreads *all = rank_times_spreads(report->profile);
    if (!all)
        return report_refuse(report, "--imbalance is unknown, since %s",
                             rank_times_obstacle(report->profile));
    if (!all->rank_count)
        return report_refuse(report, NO_RANKS);
    if (!find_time_in_mpi(report) || !group_paths_by_function(report))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++) {
        struct row *row = &report->rows[i];
        row->weight = report->has_clock ? get_part(report, row, PART_EXCESS).integer : 0;
        if (row->weight > facts_of(report)->cause.weight && !is_in_mpi(report, row))
            facts_of(report)->cause = *row;
        if (get_part(report, row, PART_RANKS).integer)
            report->rows[kept++] = *row;
    }
    report->row_count = kept;
    return true;
}

static void put_remark(struct report *report, bool is_above, struct buffer *out)
{
    size_t count = rank_times_spreads(report->profile)->rank_count;
    const struct row *cause = &facts_of(report)->cause;
    if (is_above)
        append_format(out, "%zu rank%s: %s", count, count == 1 ? "" : "s",
                      report->selection.sort == SORT_INCLUSIVE ? "inclusive" : "exclusive");
    else if (cause->weight)
        append_format(out,
                      "The excess is the most less the mean. Outside MPI it is greatest for %s, in "
                      "rank %" PRIu64 ".",
                      display_name(&report->display_names, cause->function),
                      get_part(report, cause, PART_MOST_RANK).integer);
}

static struct value get_in_mpi(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_boolean(is_in_mpi(report, row));
}

static struct value get_measure(struct report *report, const struct row *row, size_t unused)
{
    static const char *const NAMES[SPREAD_MEASURES] = {
        "exclusive net",         "inclusive net",         "exclusive raw",
        "inclusive raw",         "exclusive net running", "inclusive net running",
        "exclusive raw running", "inclusive raw running",
    };
    (void)row, (void)unused;
    return value_text(NAMES[measure_of(&report->selection)]);
}

static const struct field HEADING[] = {{"measure", get_measure, 0, NULL}, {0}};

static const struct field SPREAD_FIELDS[] = {
    {"least_ns", get_part, PART_LEAST, NULL},
    {"mean_ns", get_part, PART_MEAN, NULL},
    {"most_ns", get_part, PART_MOST, NULL},
    {"excess_ns", get_part, PART_EXCESS, NULL},
    {"most_rank", get_part, PART_MOST_RANK, NULL},
    {"ranks", get_part, PART_RANKS, NULL},
    {"mpi", get_in_mpi, 0, NULL},
    {0},
};

static const struct field COLUMNS[] = {
    {"excess_ns", get_part, PART_EXCESS, NULL},  {"least_ns", get_part, PART_LEAST, NULL},
    {"mean_ns", get_part, PART_MEAN, NULL},      {"most_ns", get_part, PART_MOST, NULL},
    {"in rank", get_part, PART_MOST_RANK, NULL}, {0},
};

const struct view VIEW_IMBALANCE = {
    .name = "imbalance",
    .help = "how each function's time differs between the ranks",
    .row_noun = "function",
    .rows_noun = "functions",
    .shape = SHAPE_CODE,
    .needs_spreads = true,
    .columns = COLUMNS,
    .fields = {FUNCTION_FIELDS, SPREAD_FIELDS, TIME_FIELDS, KIND_FIELDS},
    .heading = HEADING,
    .build = build,
    .put_remark = put_remark,
};
