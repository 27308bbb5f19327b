/* Asks the installed trace-analyze for JSON, and looks things up in the answer. */
#ifndef SCENARIOS_REPORT_H
#define SCENARIOS_REPORT_H

#include "scratch.h"

#include <jansson.h>

#define ANALYZE STAGE "/bin/trace-analyze"

/* Runs a command with --format json added. Ends the test unless it prints JSON. */
PRINTF_LIKE json_t *json_of(const char *format, ...);

/* Runs trace-analyze with these arguments, which name the files and the view. Ends the test unless
 * it gives a report. */
PRINTF_LIKE json_t *report(const char *format, ...);

/* These end the test if the member is absent or of another type. */
json_t *member(const json_t *object, const char *key);
long long member_integer(const json_t *object, const char *key);
const char *member_string(const json_t *object, const char *key);
bool member_boolean(const json_t *object, const char *key);

/* Returns the first row whose field `key` is the string `value`, or NULL. */
json_t *report_row(const json_t *document, const char *key, const char *value);

/* Returns the sum of a field over the rows of a function. It is 0 if there is no such row, also for
 * a misspelt name, so use the directive `calls` to expect no calls. */
long long report_total(const json_t *document, const char *function, const char *field);

/* Returns the warnings of a report, one a line. */
const char *report_warnings(const json_t *document);

const char *json_text(const json_t *value);

#endif
