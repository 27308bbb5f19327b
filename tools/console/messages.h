/* Prints errors and warnings on stderr, and results on stdout. Each is one line, and is escaped
 * because it may quote names from a trace. For the main thread of either tool. */
#ifndef TOOLS_CONSOLE_MESSAGES_H
#define TOOLS_CONSOLE_MESSAGES_H

#include <stdbool.h>

enum exit_status { STATUS_REPORTED = 0, STATUS_CHECK_FAILED = 1, STATUS_NO_REPORT = 2 };

/* The name that starts each line on stderr. main sets it first of all. */
extern const char *program_name;

/* These two return false, so that the caller can return their result. */
__attribute__((format(printf, 1, 2))) bool print_error(const char *format, ...);
bool print_no_memory(void);

/* Whether "out of memory" has been printed. It may have replaced a warning that belongs to the
 * report, so the tool must then fail. */
bool messages_lacked_memory(void);

void print_warning(const char *text);
__attribute__((format(printf, 1, 2))) void print_result(const char *format, ...);

/* Prints an error and returns false if this or any earlier write to stdout failed. */
bool flush_standard_output(void);

#endif
