/* Works out how one metric of one row changed between the baseline and the new runs, and whether
 * chance or the speed of the machine explains the change. */
#include <math.h>

#include "tools/analysis/compare/measurements.h"
#include "tools/analysis/compare/statistics.h"

const char *const METRIC_NAMES[METRIC_COUNT] = {
    "calls", "allocations", "bytes", "inclusive", "exclusive", "mean", "waiting",
    "min",   "p50",         "p90",   "p99",       "p999",      "max",
};

/* RISK is the accepted chance of a false alarm in a whole comparison. Each row gets a part of it in
 * proportion to its time, and at least an equal share of EVEN_PART_OF_RISK. */
static const double RISK = 0.002, EVEN_PART_OF_RISK = 0.01;

/* The "load" of a run is the time that it spent preempted for each nanosecond of work. Code that
 * waits more than this is taken to block, and not just to be preempted. */
static const double MAX_LOAD = 8;

enum part {
    PART_WHOLE,
    PART_RUNNING,
    PART_WAITING,
    PART_UNCERTAINTY, /* how far the time of the timed calls may be off */
    PART_BELOW,       /* how far the range reaches below the time, or NAN if there is no range */
    PART_ABOVE,
};

struct query {
    const struct comparison *comparison;
    const struct comparison_row *row; /* NULL for the total */
    enum metric metric;
    bool raw;
};

static size_t run_count(const struct measurements *measurements)
{
    return measurements->runs->base_count + measurements->runs->new_count;
}

static size_t first_run(const struct runs *runs, enum side side)
{
    return side == SIDE_BASE ? 0 : runs->base_count;
}

static size_t end_run(const struct runs *runs, enum side side)
{
    return runs->base_count + (side == SIDE_BASE ? 0 : runs->new_count);
}

static const struct figures *figures_at(const struct comparison *comparison,
                                        const struct comparison_row *row, size_t run)
{
    const struct measurements *measurements = comparison->measurements;
    if (!row)
        return &measurements->summaries[run].total;
    return measurements->cells[(size_t)(row - comparison->rows) * run_count(measurements) + run];
}

static bool is_cut(const struct comparison *comparison, size_t run)
{
    const struct run *all = comparison->measurements->runs->all;
    return (comparison->by_path ? all[run].by_path : all[run].by_function).is_cut;
}

static bool is_per_call(enum metric metric)
{
    return metric == METRIC_MEAN || metric >= METRIC_MIN;
}

static double timed_calls(const double *of)
{
    return of[FIGURE_CALLS] - fmax(of[FIGURE_UNTIMED_CALLS], 0);
}

/* `times` points to six figures: raw time, net time, waiting, uncertainty, and the ends of the
 * range. */
static double part_of_time(const struct query *query, const double *times, enum part part)
{
    bool running_only = query->comparison->measurements->selection.running;
    double ns = times[query->raw ? 0 : 1], waiting_ns = times[2];
    if (part == PART_UNCERTAINTY)
        return query->raw ? 0 : fmax(times[3], 0);
    /* Someone may have edited a saved time, and left its range as it was. */
    if (part >= PART_BELOW && (query->raw || !(times[4] <= ns && ns <= times[5])))
        return NAN;
    if (part >= PART_BELOW)
        return part == PART_BELOW ? ns - times[4] : times[5] - ns;
    if (part == PART_WAITING)
        return running_only ? 0 : waiting_ns;
    if (part == PART_WHOLE && !running_only)
        return ns;
    return ns < waiting_ns ? 0 : ns - waiting_ns;
}

static double part_of(const struct query *query, const double *of, double repetitions,
                      enum part part)
{
    double whole = 0;
    switch (query->metric) {
    case METRIC_INCLUSIVE:
        return part_of_time(query, of + FIGURE_INCLUSIVE, part) / repetitions;
    case METRIC_EXCLUSIVE:
        return part_of_time(query, of + FIGURE_EXCLUSIVE, part) / repetitions;
    case METRIC_MEAN:
        return timed_calls(of) > 0
                   ? part_of_time(query, of + FIGURE_INCLUSIVE, part) / timed_calls(of)
                   : NAN;
    case METRIC_WAITING:
        if (part == PART_RUNNING)
            return part_of_time(query, of + FIGURE_EXCLUSIVE, part) / repetitions;
        return part >= PART_UNCERTAINTY ? 0 : of[FIGURE_EXCLUSIVE_WAITING] / repetitions;
    case METRIC_CALLS:
    case METRIC_ALLOCATIONS:
    case METRIC_BYTES:
        whole = of[figure_of_count(query->metric)] / repetitions;
        break;
    default:
        whole = of[FIGURE_MIN + (query->metric - METRIC_MIN)];
    }
    return part == PART_WHOLE || part == PART_RUNNING ? whole : 0;
}

/* Collects one value from each run of a side. Runs that lack the figure are left out, so the series
 * may be empty. The series is valid until the next call for the same side. */
static struct series gather(const struct query *query, enum side side, enum part part)
{
    const struct measurements *measurements = query->comparison->measurements;
    const struct runs *runs = measurements->runs;
    struct series series = {measurements->scratch + first_run(runs, side), 0, 0};
    for (size_t i = first_run(runs, side); i < end_run(runs, side); i++) {
        const struct run *run = &runs->all[i];
        const struct figures *figures = figures_at(query->comparison, query->row, i);
        double value = is_cut(query->comparison, i) || is_per_call(query->metric) ? NAN : 0;
        if (figures)
            value = part_of(query, figures->of, (double)run->repetitions, part);
        if (isnan(value))
            continue;
        series.items[series.count++] =
            (struct observation){value, run->hook_cost_ns > 0 ? log(run->hook_cost_ns) : NAN};
        series.runs += run->repetitions;
    }
    return series;
}

static double typical(const struct query *query, enum side side, enum part part)
{
    struct series series = gather(query, side, part);
    return series.count ? series_median(series) : NAN;
}

static bool is_mostly_untimed(const struct query *query, enum side side)
{
    return query->row && (query->metric == METRIC_INCLUSIVE || query->metric == METRIC_EXCLUSIVE) &&
           comparison_range(query->comparison, query->row, FIGURE_UNTIMED_CALLS, side).high >
               comparison_range(query->comparison, query->row, FIGURE_CALLS, side).high / 2;
}

/* A side that has no ranges has an uncertainty. So do a mean and the total, for which it does not
 * matter where the time of untimed calls belongs. That is the only doubt about a raw time. */
static struct range range_of(const struct query *query, enum side side, double ns)
{
    double below = typical(query, side, PART_UNCERTAINTY), above = below;
    struct query net = {query->comparison, query->row, query->metric, false};
    if (query->row && query->metric != METRIC_MEAN && !isnan(typical(&net, side, PART_BELOW))) {
        if (!query->raw || query->metric == METRIC_EXCLUSIVE)
            below = fmin(typical(&net, side, PART_BELOW),
                         below + query->comparison->measurements->moved_ns[side]);
        if (!query->raw || is_mostly_untimed(query, side))
            above = typical(&net, side, PART_ABOVE);
    }
    return (struct range){fmax(ns - below, 0), ns + above};
}

struct range comparison_bounds(const struct comparison *comparison,
                               const struct comparison_row *row, enum metric metric, enum side side)
{
    struct query query = {comparison, row, metric, false};
    double ns = typical(&query, side, PART_WHOLE);
    struct range range = {ns - typical(&query, side, PART_BELOW),
                          ns + typical(&query, side, PART_ABOVE)};
    range.low = range.low < 0 ? 0 : range.low;
    return range;
}

static double risk_of(const struct query *query, size_t rivals)
{
    const struct comparison *comparison = query->comparison;
    struct query time = {comparison, query->row, METRIC_INCLUSIVE, query->raw}, total = time;
    total.row = NULL;
    double share = fmax(
        typical(&time, SIDE_BASE, PART_RUNNING) / fmax(typical(&total, SIDE_BASE, PART_RUNNING), 1),
        typical(&time, SIDE_NEW, PART_WHOLE) / fmax(typical(&total, SIDE_NEW, PART_WHOLE), 1));
    double least = rivals ? 1 / (double)rivals : EVEN_PART_OF_RISK / (double)comparison->row_count;
    return RISK * fmin(fmax(share, least), 1);
}

/* Returns the least noise to assume for a time. A mean or a percentile spreads a disturbance over
 * the calls that decide its value, so it varies less than a sum does. */
static double least_deviation_ns(const struct query *query, double ns)
{
    static const double DECIDING_SHARES[METRIC_COUNT] = {
        [METRIC_MEAN] = 1,  [METRIC_MIN] = 1,    [METRIC_P50] = 0.5,
        [METRIC_P90] = 0.1, [METRIC_P99] = 0.01, [METRIC_P999] = 0.001};
    struct query calls = {query->comparison, query->row, METRIC_CALLS, false};
    double deciding =
        fmax(typical(&calls, SIDE_BASE, PART_WHOLE) * DECIDING_SHARES[query->metric], 1);
    return disturbance_ns(ns * deciding) / deciding;
}

static struct range load_range(const struct measurements *measurements)
{
    struct range range = {MAX_LOAD, 0};
    for (size_t run = 0; run < run_count(measurements); run++) {
        range.low = fmin(range.low, measurements->summaries[run].load);
        range.high = fmax(range.high, measurements->summaries[run].load);
    }
    return range;
}

static double beyond_noise(struct shift shift)
{
    return fabs(shift.amount) > shift.noise ? shift.amount : 0;
}

static void judge_work(const struct query *query, enum part part, double risk,
                       struct change *change)
{
    double base_ns = typical(query, SIDE_BASE, part);
    double measured_ns = typical(query, SIDE_NEW, part) - base_ns;
    double deviation_ns = least_deviation_ns(query, base_ns);
    struct shift shift = (query->metric == METRIC_WAITING ? shift_of_waiting : shift_of_work)(
        gather(query, SIDE_BASE, part), gather(query, SIDE_NEW, part), risk, deviation_ns);
    change->noise = shift.noise = fmax(shift.noise, change->uncertainty);
    /* Correcting for the machine's speed may shrink a measured change, but must never enlarge
     * it. */
    change->growth = fmin(fmax(beyond_noise(shift), fmin(measured_ns, 0)), fmax(measured_ns, 0));
    change->growth_base = base_ns;
}

/* Adds the change of waiting time to the change that judge_work has stored. */
static void judge_waiting(const struct query *query, double risk, struct change *change)
{
    double base_ns = typical(query, SIDE_BASE, PART_WAITING);
    if (base_ns + typical(query, SIDE_NEW, PART_WAITING) == 0)
        return;
    double work_ns = typical(query, SIDE_BASE, PART_RUNNING);
    double most_work_ns = fmax(work_ns, typical(query, SIDE_NEW, PART_RUNNING));
    double deviation_ns = least_deviation_ns(query, work_ns + base_ns);
    struct range load = load_range(query->comparison->measurements);
    struct series base = gather(query, SIDE_BASE, PART_WAITING);
    struct shift shift =
        shift_of_waiting(base, gather(query, SIDE_NEW, PART_WAITING), risk, deviation_ns);
    shift.noise += (load.high - load.low) * most_work_ns;
    double blocked_ns = fmax(base.items[0].value - load.high * work_ns, 0);

    if (beyond_noise(shift) != 0 || change->growth == 0) {
        change->noise += shift.noise;
        change->growth += beyond_noise(shift);
    } else if (change->growth > 0 && blocked_ns < MAX_LOAD * work_ns) {
        /* The waiting that looked like blocking may be steady preemption, which grows along with
         * the work. */
        change->growth += fmin(fmax(shift.amount, 0), change->growth * blocked_ns / work_ns);
    }
    change->growth_base += blocked_ns;
}

/* Preemption makes waiting far noisier than work, so the two are judged apart, each against its own
 * noise. */
static void judge_time(const struct query *query, double risk, struct change *change)
{
    bool knows_parts = !isnan(typical(query, SIDE_BASE, PART_WAITING)) &&
                       !isnan(typical(query, SIDE_BASE, PART_RUNNING));
    change->noise = change->growth = change->growth_base = 0;
    if (query->metric != METRIC_WAITING || !knows_parts)
        judge_work(query, knows_parts ? PART_RUNNING : PART_WHOLE, risk, change);
    if (knows_parts)
        judge_waiting(query, risk, change);
    /* A difference that is no growth was caused by the machine's speed, so it counts as noise. */
    if (change->growth == 0)
        change->noise = fmax(change->noise, fabs(change->now - change->base));
}

struct change comparison_change_among(const struct comparison *comparison,
                                      const struct comparison_row *row, enum metric metric,
                                      size_t rivals)
{
    struct query query = {comparison, row, metric, comparison->measurements->selection.raw};
    double base = typical(&query, SIDE_BASE, PART_WHOLE),
           now = typical(&query, SIDE_NEW, PART_WHOLE);
    struct change change = {base,
                            now,
                            NAN,
                            VERDICT_UNKNOWN,
                            now - base,
                            base,
                            range_of(&query, SIDE_BASE, base),
                            range_of(&query, SIDE_NEW, now),
                            0,
                            is_mostly_untimed(&query, SIDE_BASE) ||
                                is_mostly_untimed(&query, SIDE_NEW)};
    if (isnan(change.growth))
        return change;
    change.uncertainty = now > base
                             ? (change.base_range.high - base) + (now - change.now_range.low)
                             : (base - change.base_range.low) + (change.now_range.high - now);
    if (gather(&query, SIDE_BASE, PART_WHOLE).count + gather(&query, SIDE_NEW, PART_WHOLE).count <=
        2) {
        change.growth = beyond_noise((struct shift){change.growth, change.uncertainty});
    } else if (metric_is_count(metric)) {
        double risk = risk_of(&query, rivals);
        struct shift shift = shift_of_count(gather(&query, SIDE_BASE, PART_WHOLE),
                                            gather(&query, SIDE_NEW, PART_WHOLE), risk);
        change.noise = shift.noise;
        change.growth = beyond_noise(shift);
    } else {
        judge_time(&query, risk_of(&query, rivals), &change);
    }
    change.verdict = change.growth != 0 ? VERDICT_CHANGED
                     : base == now      ? VERDICT_SAME
                                        : VERDICT_NOISE;
    return change;
}

struct change comparison_change(const struct comparison *comparison,
                                const struct comparison_row *row, enum metric metric)
{
    return comparison_change_among(comparison, row, metric, 0);
}

double comparison_value(const struct comparison *comparison, const struct comparison_row *row,
                        enum metric metric, enum side side, bool raw)
{
    return typical(&(struct query){comparison, row, metric, raw}, side, PART_WHOLE);
}

struct range comparison_range(const struct comparison *comparison, const struct comparison_row *row,
                              enum figure figure, enum side side)
{
    const struct runs *runs = comparison->measurements->runs;
    struct range range = {NAN, NAN};
    for (size_t run = first_run(runs, side); run < end_run(runs, side); run++) {
        const struct figures *figures = figures_at(comparison, row, run);
        double value = figures ? figures->of[figure] / (double)runs->all[run].repetitions : 0;
        range = (struct range){fmin(range.low, value), fmax(range.high, value)};
    }
    return range;
}

/* Estimates a run's load. The function that waited most is left out, because a new wait in that
 * function must not be mistaken for a busy machine. */
static double load_of(const struct run *run)
{
    size_t count;
    const struct run_row *rows = run_rows(&run->by_function, &count);
    double work_ns = 0, waiting_ns = 0, worst_work_ns = 0, worst_waiting_ns = 0;
    for (size_t i = 0; i < count; i++) {
        double waited_ns = rows[i].figures.of[FIGURE_EXCLUSIVE_WAITING];
        double worked_ns = rows[i].figures.of[FIGURE_EXCLUSIVE] - waited_ns;
        if (!(waited_ns <= MAX_LOAD * worked_ns))
            continue;
        work_ns += worked_ns;
        waiting_ns += waited_ns;
        if (waited_ns > worst_waiting_ns) {
            worst_work_ns = worked_ns;
            worst_waiting_ns = waited_ns;
        }
    }
    return (waiting_ns - worst_waiting_ns) / fmax(work_ns - worst_work_ns, 1);
}

static struct figures total_of(const struct comparison *comparison, size_t run)
{
    struct figures total;
    for (enum figure i = 0; i < FIGURE_COUNT; i++)
        total.of[i] = i < FIGURE_MIN && !is_cut(comparison, run) ? 0 : NAN;
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct figures *figures = figures_at(comparison, &comparison->rows[i], run);
        if (figures)
            figures_add(&total, figures, false);
    }
    for (size_t i = 0; i < FIGURE_INCLUSIVE - FIGURE_EXCLUSIVE; i++)
        total.of[FIGURE_INCLUSIVE + i] = total.of[FIGURE_EXCLUSIVE + i];
    return total;
}

static double moved_to_callers_ns(const struct comparison *comparison, enum side side)
{
    double ns = 0;
    for (size_t i = 0; i < comparison->row_count; i++) {
        struct query query = {comparison, &comparison->rows[i], METRIC_EXCLUSIVE, false};
        if (comparison_range(comparison, query.row, FIGURE_UNTIMED_CALLS, side).high > 0)
            ns += fmax(typical(&query, side == SIDE_NEW ? SIDE_BASE : SIDE_NEW, PART_WHOLE) -
                           typical(&query, side, PART_WHOLE),
                       0);
    }
    return ns;
}

bool measurements_summarize(struct comparison *comparison)
{
    struct measurements *measurements = comparison->measurements;
    size_t count = run_count(measurements);
    measurements->summaries =
        arena_allocate(measurements->arena, count * sizeof(struct run_summary));
    measurements->scratch = arena_allocate(measurements->arena, count * sizeof(struct observation));
    if (!measurements->summaries || !measurements->scratch)
        return false;
    for (size_t run = 0; run < count; run++)
        measurements->summaries[run] =
            (struct run_summary){total_of(comparison, run), load_of(&measurements->runs->all[run])};
    for (enum side side = SIDE_BASE; side <= SIDE_NEW; side++)
        measurements->moved_ns[side] = moved_to_callers_ns(comparison, side);
    return true;
}
