/* Makes any bytes safe to write as text. Names come from traced programs, so they may contain
 * anything. For formats and the command line. */
#ifndef TOOLS_ANALYSIS_OUTPUT_BASE_ESCAPE_H
#define TOOLS_ANALYSIS_OUTPUT_BASE_ESCAPE_H

#include "core/base/buffer.h"

/* Appends text for a terminal. Bytes that are not UTF-8 become \xNN. So do the bytes of characters
 * that could move the cursor or reorder the line. */
void escape_for_terminal(struct buffer *out, const char *text);

/* Appends a JSON string, with its quotes. Bytes that are not UTF-8 become the text \xNN. */
void escape_for_json(struct buffer *out, const char *text);

/* Appends text for a line of a pattern file. A character that is not safe becomes the wildcard
 * `?`. */
void escape_for_pattern(struct buffer *out, const char *text);

bool text_is_utf8(const char *text);

/* Returns how many columns of a terminal the text takes. The text must be escaped already. */
size_t text_columns(const char *text);

/* Appends text that is escaped already. If it is wider than `columns`, its middle is left out. */
void text_put_fitted(struct buffer *out, const char *text, size_t columns);

#endif
