/* Loads traces into a profile that is ready for the request's view and format. This is where a
 * program enters the library: report_init and format_write follow. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REQUEST_ANALYSIS_H
#define TOOLS_ANALYSIS_REQUEST_ANALYSIS_H

#include "tools/analysis/request/request.h"

/* Traces, merged and cut down to what a request selects, with the names of their functions. */
struct analysis {
    struct profile *profile;
    struct symbolizer symbolizer;
};

/* Loads `files`, which need not be the request's own, and applies the request's selection and
 * filters. It fails if the request's output would replace an input. Call analysis_deinit either
 * way.
 */
bool analysis_init(struct analysis *analysis, struct request *request, const char *const *files,
                   size_t file_count, struct request_error *error);
void analysis_deinit(struct analysis *analysis);

#endif
