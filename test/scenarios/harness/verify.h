/* Checks that a trace meets the directives of its program. Whatever the directives say, the trace
 * must also be complete and its times must add up. For scenario tests. */
#ifndef SCENARIOS_VERIFY_H
#define SCENARIOS_VERIFY_H

#include "directives.h"

#include <jansson.h>

/* Fails the test unless the traces meet the directives. `files` may be a shell pattern. If a
 * directive expects no calls of a function, the program must be in the current folder or the one
 * above. */
void verify_directives(const char *files, const struct directives *directives);

/* Like verify_directives, for directives that the test gives as text, one a line. */
void verify(const char *files, const char *lines);

/* Returns what is wrong with the JSON reports of a trace, or "", and does not fail the test for it.
 * `by_path` may be NULL if no directive is about paths. */
const char *verify_reports(const json_t *by_function, const json_t *by_path,
                           const struct directives *directives);

#endif
