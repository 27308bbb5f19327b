#include "tools/analysis/compare/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* A few runs can agree by luck, so a time T is assumed to vary by at least sqrt(T *
 * DISTURBANCE_NS). That is 2% of 10 ms, 6% of 1 ms, and 100% of 4 us. */
static const double DISTURBANCE_NS = 4000;
static const double DISTURBANCE_FREEDOM = 8;

/* With this many runs, a side's slowest run is treated as an outlier and given the value of the
 * second slowest. That shrinks the variance, and the factor makes up for it. */
enum { LEAST_RUNS_TO_TRIM = 4 };
static const double TRIMMED_VARIANCE_FACTOR = 1.5;

/* Before looking at the runs, we assume that the program's work slows down in proportion to the
 * hooks. That prior weighs as much as ten runs whose speeds differ by 4%. SLOPE_PRIOR_ERROR is its
 * relative error, which counts as noise to the extent that the prior decides the slope. */
static const double SLOPE_PRIOR_WEIGHT = 0.015, SLOPE_PRIOR_ERROR = 0.3, MAX_SLOPE = 1.2;

static int compare_values(const void *left, const void *right)
{
    double a = ((const struct observation *)left)->value;
    double b = ((const struct observation *)right)->value;
    return (a > b) - (a < b);
}

double series_median(struct series series)
{
    qsort(series.items, series.count, sizeof *series.items, compare_values);
    return (series.items[(series.count - 1) / 2].value + series.items[series.count / 2].value) / 2;
}

static struct observation mean_of(struct series series)
{
    struct observation sum = {0};
    for (size_t i = 0; i < series.count; i++) {
        sum.value += series.items[i].value;
        sum.slowness += series.items[i].slowness;
    }
    return (struct observation){sum.value / (double)series.count,
                                sum.slowness / (double)series.count};
}

/* Returns the upper quantile of Student's t distribution. The normal quantile is from Abramowitz
 * and Stegun, 26.2.22. The step from there to t is Gleason's approximation, which is a third too
 * low at 2 degrees of freedom, and close from 4 on. */
static double t_quantile(double risk, double freedom)
{
    double root = sqrt(-2 * log(risk));
    double z = root - (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root));
    freedom = fmax(freedom, 2);
    return sqrt(freedom * expm1(z * z * (freedom - 1.5) / ((freedom - 1) * (freedom - 1))));
}

/* The series must be sorted. */
static double squared_deviations(struct series series, bool trim)
{
    trim &= series.count >= LEAST_RUNS_TO_TRIM;
    if (trim)
        series.items[series.count - 1].value = series.items[series.count - 2].value;
    double mean = mean_of(series).value, sum = 0;
    for (size_t i = 0; i < series.count; i++)
        sum += (series.items[i].value - mean) * (series.items[i].value - mean);
    return trim ? sum * TRIMMED_VARIANCE_FACTOR : sum;
}

static struct shift shift_of(struct series base, struct series now, double risk, bool trim,
                             double least_deviation)
{
    double amount = series_median(now) - series_median(base);
    double freedom = (double)(base.count + now.count - 2);
    double deviation =
        sqrt((squared_deviations(base, trim) + squared_deviations(now, trim)) / freedom);
    double reach = hypot(t_quantile(risk, freedom) * deviation,
                         t_quantile(risk, fmax(freedom, DISTURBANCE_FREEDOM)) * least_deviation);
    return (struct shift){amount, reach * sqrt(1 / (double)base.runs + 1 / (double)now.runs)};
}

struct shift shift_of_count(struct series base, struct series now, double risk)
{
    struct shift shift = shift_of(base, now, risk, false, 0);
    /* If a count never varied in the baseline and every new run lies on one side of it, the change
     * is not chance. */
    double count = base.items[0].value;
    if (base.count > 1 && count == base.items[base.count - 1].value &&
        (now.items[0].value > count || now.items[now.count - 1].value < count))
        shift.noise = 0;
    return shift;
}

double disturbance_ns(double span_ns)
{
    return sqrt(DISTURBANCE_NS * fmax(span_ns, DISTURBANCE_NS));
}

static struct shift shift_of_time(struct series base, struct series now, double risk,
                                  double least_deviation_ns)
{
    return shift_of(base, now, risk, true, least_deviation_ns);
}

/* A busy machine can delay every wake-up of several runs in a row, so only the gap between the
 * nearest runs of the two sides counts as evidence. */
struct shift shift_of_waiting(struct series base, struct series now, double risk,
                              double least_deviation_ns)
{
    struct shift shift = shift_of_time(base, now, risk, least_deviation_ns);
    struct series low = shift.amount > 0 ? base : now, high = shift.amount > 0 ? now : base;
    shift.noise += fabs(shift.amount) - (high.items[0].value - low.items[low.count - 1].value);
    return shift;
}

/* Fits a line of time against the machine's slowness, and corrects every run to the baseline's mean
 * slowness. The slope comes only from differences within each side, so a change of the code cannot
 * affect it. */
struct shift shift_of_work(struct series base, struct series now, double risk,
                           double least_deviation_ns)
{
    const struct series sides[] = {base, now};
    const struct observation means[] = {mean_of(base), mean_of(now)};
    double gap = means[1].slowness - means[0].slowness, level = series_median(base);
    if (isnan(gap))
        return shift_of_time(base, now, risk, least_deviation_ns);

    double squares = SLOPE_PRIOR_WEIGHT, products = SLOPE_PRIOR_WEIGHT * level;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            double x = sides[side].items[i].slowness - means[side].slowness;
            squares += x * x;
            products += x * (sides[side].items[i].value - means[side].value);
        }
    }
    double slope = fmin(fmax(products / squares, 0), MAX_SLOPE * level);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            sides[side].items[i].value -=
                slope * (sides[side].items[i].slowness - means[0].slowness);
    struct shift shift = shift_of_time(base, now, risk, least_deviation_ns);
    shift.noise += SLOPE_PRIOR_ERROR * level * fabs(gap) * SLOPE_PRIOR_WEIGHT / squares;
    return shift;
}
