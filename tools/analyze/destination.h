/* The file that -o names: what it may replace, and how, so that a failure spoils nothing. For
 * cli/. All calls print why they fail. */
#ifndef TOOLS_ANALYZE_DESTINATION_H
#define TOOLS_ANALYZE_DESTINATION_H

#include "tools/analyze/options.h"

/* Whether the output spares every input, all traced code, and every trace but an earlier summary
 * that a summary replaces. */
bool destination_check(const struct request *request, const struct profile *profile);

/* Whether it spares these inputs, for those that neither the request nor the profile names. */
bool destination_spares(const struct request *request, const char *const *inputs, size_t count);

/* A regular file is replaced only once all of the new one is written. */
bool destination_write(const char *path, const struct format *format, struct report *report);

#endif
