/* Loads both sides of a comparison, one run at a time, and matches their functions. A baseline may
 * be a trace, a saved report, or a folder of either. For comparison_job.c. */
#ifndef TOOLS_ANALYSIS_REQUEST_COMPARISON_INPUTS_H
#define TOOLS_ANALYSIS_REQUEST_COMPARISON_INPUTS_H

#include "tools/analysis/compare/measurements.h"
#include "tools/analysis/request/analysis.h"

struct comparison_inputs {
    /* All new traces, merged. This profile also collects the warnings about the baseline. */
    struct analysis analysis;
    struct runs runs;
    struct buffer run_list; /* holds the array that `runs` points to */
};

/* Call comparison_inputs_deinit whether or not this succeeds. */
bool comparison_inputs_init(struct comparison_inputs *inputs, struct request *request,
                            bool with_paths, struct request_error *error);
void comparison_inputs_deinit(struct comparison_inputs *inputs);

#endif
