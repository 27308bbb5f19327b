/* Keeps a report from replacing a file that the user would miss: an input, a trace, or the traced
 * program. Call these before anything is written. */
#ifndef TOOLS_ANALYSIS_REQUEST_OVERWRITE_H
#define TOOLS_ANALYSIS_REQUEST_OVERWRITE_H

#include "tools/analysis/request/request.h"

/* Fails if the request's output file is one of its inputs, one of the profile's traces or modules,
 * or any other trace. The exception is that a summary may replace an earlier, finished summary. */
bool output_is_harmless(const struct request *request, const struct profile *profile,
                        struct request_error *error);

/* Fails if the output file is one of `inputs`. Use it for files that neither the request nor the
 * profile names. */
bool output_spares_inputs(const struct request *request, const char *const *inputs, size_t count,
                          struct request_error *error);

#endif
