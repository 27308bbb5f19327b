/* Makes any bytes harmless as text. Names come from traced programs, and may hold anything. For
 * formats and the command line. */
#ifndef TOOLS_ANALYSIS_OUTPUT_BASE_ESCAPE_H
#define TOOLS_ANALYSIS_OUTPUT_BASE_ESCAPE_H

#include "core/base/buffer.h"

/* Bytes that are not UTF-8, and those of characters that could move the cursor or reorder the line,
 * become \xNN. */
void escape_for_terminal(struct buffer *out, const char *text);

/* A JSON string with its quotes. Bytes that are not UTF-8 become the text \xNN. */
void escape_for_json(struct buffer *out, const char *text);

/* The same for a line of a pattern file, where `?` stands for each such character. */
void escape_for_pattern(struct buffer *out, const char *text);

bool text_is_utf8(const char *text);

/* The terminal columns that escaped text takes. */
size_t text_columns(const char *text);

/* Appends escaped text, with its middle left out if it takes more than `columns`. */
void text_put_fitted(struct buffer *out, const char *text, size_t columns);

#endif
