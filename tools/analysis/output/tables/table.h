/* The layouts of --format table, one for each shape of view, and what they share. For formats/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_H
#define TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_H

#include "tools/analysis/output/base/format.h"

enum emphasis { EMPHASIS_NONE, EMPHASIS_STRONG, EMPHASIS_FAINT, EMPHASIS_BAR, EMPHASIS_WARNING };

/* In a narrower space a name wraps instead. */
enum { LEAST_NAME_COLUMNS = 12 };

void table_write_ranking(struct report *report, struct output *output);
void table_write_stacks(struct report *report, struct output *output);
void table_write_calls(struct report *report, struct output *output);
void table_write_info(struct report *report, struct output *output);
void table_write_patterns(struct report *report, struct output *output);

/* It lasts until EMPHASIS_NONE, and does nothing in a plain style. */
void table_emphasize(struct output *output, enum emphasis emphasis);

/* Appends any bytes, escaped, and shortened to fit a line of which `used_columns` are taken. */
void table_put_name(struct output *output, const char *name, size_t used_columns);

/* Writes escaped text as a line, which on a terminal breaks between words. Frees the buffer. */
void table_put_sentence(struct output *output, enum emphasis emphasis, struct buffer *text);

/* The same, faint, for text that needs no escaping. */
void table_put_note(struct output *output, const char *text);

/* Appends, escaped, what the view's pattern names. */
void table_put_named(struct report *report, struct buffer *out);

/* 0 but for "(missing frames)" and "(more paths)". The other call explains the bits of a table. */
unsigned stand_in_bit(const struct report *report, uint32_t function);
void table_explain_stand_ins(struct output *output, unsigned bits);

/* Says how many rows the table leaves out, and how to see them. Nothing if it has them all. */
void table_put_omissions(const struct report *report, struct output *output, const char *prefix);

/* Nothing unless the hooks dominate the trace. */
void table_put_overhead(const struct report *report, struct output *output);

#endif
