/* Loads both sides of a comparison, run by run. For comparison.c. */
#ifndef TOOLS_ANALYZE_COMPARISON_INPUTS_H
#define TOOLS_ANALYZE_COMPARISON_INPUTS_H

#include "tools/analysis/compare/measurements.h"
#include "tools/analyze/analysis.h"

struct inputs {
    /* All new traces together. Its profile also has the warnings about the baseline. */
    struct analysis analysis;
    struct runs runs; /* matched */
    struct buffer run_list;
};

/* Prints why it fails. Either way the inputs need inputs_deinit. */
bool inputs_init(struct inputs *inputs, struct request *request, bool with_paths);
void inputs_deinit(struct inputs *inputs);

#endif
