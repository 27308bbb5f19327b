/* How far one figure moved between two sets of runs, and how far it could have by chance.
 * docs/reference/comparisons.md explains the method. Any thread. */
#ifndef TOOLS_ANALYSIS_COMPARE_STATISTICS_H
#define TOOLS_ANALYSIS_COMPARE_STATISTICS_H

#include <stddef.h>

struct observation {
    double value;
    double slowness; /* the logarithm of a call's hook cost in that run, or NAN */
};

/* At least one observation. The calls below reorder them, and may change their values. */
struct series {
    struct observation *items;
    size_t count;
    size_t runs; /* more than `count` if some are means */
};

struct shift {
    double amount; /* of the median */
    double noise;  /* chance exceeds it, in one direction, about as often as the given risk */
};

double series_median(struct series series);

/* The least that a sum of times of this size varies from run to run. */
double disturbance_ns(double span_ns);

/* These need three observations in all, and leave each series sorted. */
struct shift shift_of_count(struct series base, struct series now, double risk);
struct shift shift_of_waiting(struct series base, struct series now, double risk,
                              double least_deviation_ns);

/* It leaves out the part that goes with the speed of the machine. */
struct shift shift_of_work(struct series base, struct series now, double risk,
                           double least_deviation_ns);

#endif
