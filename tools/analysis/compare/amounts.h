/* Writes the counts and times of a comparison in the form that people read. Any thread. */
#ifndef TOOLS_ANALYSIS_COMPARE_AMOUNTS_H
#define TOOLS_ANALYSIS_COMPARE_AMOUNTS_H

#include "tools/analysis/compare/comparison.h"
#include "tools/analysis/output/base/numbers.h"

struct number amount_of(enum metric metric, double value);     /* 1,234 or 12.3 ms or ? */
struct number amount_signed(enum metric metric, double value); /* +1,234 or -12.3 ms */
/* +12.3%, or empty if `original` is 0. */
struct number amount_percent(double difference, double original);

/* The value of one side, or its range if that is wide. */
struct number amount_of_side(enum metric metric, double value, struct range range);

/* A change within the noise is marked. One that is known only by ranges is given as the least that
 * it can be. */
struct change_texts {
    struct number difference, percent;
} amounts_of_change(enum metric metric, struct change change);

#endif
