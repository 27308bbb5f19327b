/* Estimates how far one figure moved between two sets of runs, and how far it could have moved by
 * chance. docs/reference/comparisons.md explains the method. Any thread. */
#ifndef TOOLS_ANALYSIS_COMPARE_STATISTICS_H
#define TOOLS_ANALYSIS_COMPARE_STATISTICS_H

#include <stddef.h>

struct observation {
    double value;
    double slowness; /* the logarithm of the hooks' cost for one call in that run, or NAN */
};

/* A series has at least one observation. The functions below reorder the observations, and may
 * change their values. */
struct series {
    struct observation *items;
    size_t count;
    size_t runs; /* greater than `count` if some observations are means of several runs */
};

struct shift {
    double amount; /* how far the median moved */
    /* Chance alone exceeds this, in one direction, about as often as the given risk. */
    double noise;
};

double series_median(struct series series);

/* Returns the least variation from run to run that is assumed for a total time of this size. */
double disturbance_ns(double span_ns);

/* The shift_of_ functions need at least three observations in the two series together. They leave
 * each series sorted. */
struct shift shift_of_count(struct series base, struct series now, double risk);
struct shift shift_of_waiting(struct series base, struct series now, double risk,
                              double least_deviation_ns);

/* This one leaves out the part of the shift that the speed of the machine explains. */
struct shift shift_of_work(struct series base, struct series now, double risk,
                           double least_deviation_ns);

#endif
