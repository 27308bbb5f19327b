/* Runs the built trace-analyze as a user does, in a temporary folder that each test has to itself.
 * Returned strings and JSON last until the test ends. Expected JSON is written with apostrophes for
 * quotes. For the tests in test/cli/ and test/unit/. */
#ifndef TEST_SUPPORT_CLI_HARNESS_H
#define TEST_SUPPORT_CLI_HARNESS_H

#include <criterion/criterion.h>
#include <jansson.h>

#include "test/support/trace_builder.h"

#define CLI_SUITE(name) TestSuite(name, .init = cli_enter_folder, .fini = cli_leave_folder)

struct cli_result {
    int status;
    const char *out, *err;
};

void cli_enter_folder(void);
void cli_leave_folder(void);

__attribute__((format(printf, 1, 2))) const char *cli_text(const char *format, ...);
const char *cli_read_file(const char *path);

/* The full path of a file in the test's folder. */
const char *cli_here(const char *file);

/* These run a shell command, in which $ANALYZE is the path of trace-analyze. cli_must fails the
 * test unless the command succeeds. */
struct cli_result cli_shell(const char *command);
void cli_must(const char *command);

/* Runs trace-analyze. The arguments pass through the shell. */
struct cli_result cli_run(const char *arguments);

/* Returns what the command shows on a terminal of this size, without carriage returns. */
const char *cli_in_terminal(unsigned short columns, unsigned short lines, const char *command);

/* These add --format json, and require exit status 0. An expected object need list only the fields
 * that matter. An expected array must list all rows, in order. */
const json_t *cli_json(const char *arguments);
void cli_expect_document(const char *arguments, const char *object);
void cli_expect_rows(const char *arguments, const char *array);

/* Expects the values of one text field in all rows, joined by spaces. */
void cli_expect_column(const char *arguments, const char *field, const char *joined);

/* Returns the last column of the table that trace-analyze prints, one row a line. */
const char *cli_labels(const char *arguments);

/* Expects exit status 2, nothing on stdout, and one line on stderr that contains `message`. */
void cli_expect_error(const char *arguments, const char *message);

void cli_expect_text(const char *actual, const char *expected);
void cli_expect_part(const char *text, const char *part);
void cli_expect_no_part(const char *text, const char *part);

/* Returns what a function such as function_name makes of a symbol. The function is given a buffer
 * that is not empty, since it has to append. */
const char *converted_span(void (*convert)(struct span, struct buffer *), struct span symbol);
#define converted(convert, symbol) converted_span(convert, span_of_text(symbol))

/* Ends the trace as `exit` does, writes it to a file and destroys the builder. */
void cli_save(struct trace_builder *builder, const char *path);

/* Writes out.trc with one call of each symbol. The first call is the longest. NULL ends the
 * list. */
void cli_save_calls(const char *const *symbols);

/* Returns a builder that knows the functions a to h, for use with cli_play. */
struct trace_builder *cli_letters(void);

/* Adds events to the current thread: a letter enters that function, `.` exits, a number spends so
 * many nanoseconds, and one after `~` waits them. Spaces mean nothing. */
void cli_play(struct trace_builder *builder, const char *script);

/* Writes out.trc from one script. */
void cli_save_script(const char *script);

/* Returns a builder with the calls below. Hooks cost nothing, and 400 ns of emit is waiting.
 *
 *     path         calls  inclusive  exclusive
 *     main             1       1850        100
 *       parse          2        700        400
 *         token        6        300        300
 *       emit           1       1050       1000
 *         token        1         50         50 */
struct trace_builder *cli_sample(void);

#endif
