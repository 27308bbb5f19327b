/* Carries out a request that has --diff or --fail-if: loads both sides, compares them and checks
 * the rules. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REQUEST_COMPARISON_JOB_H
#define TOOLS_ANALYSIS_REQUEST_COMPARISON_JOB_H

#include "tools/analysis/compare/gate.h"
#include "tools/analysis/request/comparison_inputs.h"

struct comparison_job {
    struct request *request;
    struct rule *rules;
    struct comparison_inputs inputs;
    struct comparison functions, paths; /* `paths` has no rows unless the request needs them */
    struct gate gate;                   /* what the rules found */
    struct view diff_view;              /* the report of a diff points to it */
};

/* Call comparison_job_deinit whether or not this succeeds. */
bool comparison_job_init(struct comparison_job *job, struct request *request,
                         struct request_error *error);
void comparison_job_deinit(struct comparison_job *job);

/* Makes the report as report_init does: the diff, or the request's view if there is no baseline. */
bool comparison_job_report(struct comparison_job *job, struct report *report,
                           struct selection selection);

/* The format to write that report in. It is the request's, or its variant for comparisons. */
const struct format *comparison_job_format(const struct comparison_job *job);

#endif
