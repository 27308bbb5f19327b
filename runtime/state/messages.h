/* What the runtime has to tell the user: lines for standard error, and notes for the trace. The
 * writer has no standard error, so lines wait until a thread of the program prints them. Any thread
 * with signals blocked. */
#ifndef RUNTIME_STATE_MESSAGES_H
#define RUNTIME_STATE_MESSAGES_H

#include "runtime/platform/text.h"

/* Nobody reads a daemon's standard error, so whatever goes there should go into the trace too. */
enum message_target { TO_STDERR = 1, TO_TRACE = 2, TO_BOTH = TO_STDERR | TO_TRACE };

/* The format is that of text_append. */
void message_post(unsigned targets, const char *format, ...)
    __attribute__((format(TEXT_FORMAT, 2, 3)));

/* Whether there are lines to print. Safe anywhere. */
bool messages_await_printing(void);

/* Prints the waiting lines. For the program's threads. */
void messages_print(void);

/* After an attach nothing is printed on the program's standard error. This takes the lines that
 * would have been, for trace-ctl to show. */
struct buffer messages_take_lines(void);

/* Appends a record for each note that was posted since the last call. For the writer. */
void messages_take_notes(struct buffer *records);

#endif
