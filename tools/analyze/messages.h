/* Errors and warnings on stderr and results on stdout, one line each and escaped, since they quote
 * names. For cli/. */
#ifndef TOOLS_ANALYZE_MESSAGES_H
#define TOOLS_ANALYZE_MESSAGES_H

#include <stdbool.h>

#define PROGRAM_NAME "trace-analyze"

/* What starts each line. Another program that uses these calls sets its own. */
extern const char *program_name;

/* Always false, for the caller to return. */
__attribute__((format(printf, 1, 2))) bool print_error(const char *format, ...);

bool print_no_memory(void);

/* Whether that has been printed, perhaps in the place of a warning that belongs to the report. */
bool messages_lacked_memory(void);

void print_warning(const char *text);
__attribute__((format(printf, 1, 2))) void print_result(const char *format, ...);

/* Prints why it fails, also if an earlier write did. */
bool flush_standard_output(void);

#endif
