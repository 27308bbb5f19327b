/* What the runtime has to tell the user: lines for standard error, and notes for the trace. The
 * writer has no standard error, so lines wait for a thread of the program. Any thread with signals
 * blocked. Formats are those of text_append. */
#ifndef RUNTIME_STATE_MESSAGES_H
#define RUNTIME_STATE_MESSAGES_H

#include "runtime/platform/text.h"

/* A daemon has no standard error that anyone reads, so the trace gets every message. */
enum message_target { TO_STDERR = 1, TO_TRACE = 2, TO_BOTH = TO_STDERR | TO_TRACE };

void message_post(unsigned targets, const char *format, ...)
    __attribute__((format(TEXT_FORMAT, 2, 3)));

/* Safe anywhere. */
bool messages_await_printing(void);

/* Not for the writer. */
void messages_print(void);

/* Appends the new note records. */
void messages_take_notes(struct buffer *records);

#endif
