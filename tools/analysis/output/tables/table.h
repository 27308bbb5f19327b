/* --format table has a layout for each shape of view. This header declares the layouts and the
 * helpers that they share. For tables/, compare/ and trace-ctl. */
#ifndef TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_H
#define TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_H

#include "tools/analysis/output/base/format.h"

enum emphasis { EMPHASIS_NONE, EMPHASIS_STRONG, EMPHASIS_FAINT, EMPHASIS_BAR, EMPHASIS_WARNING };

/* A name is never shortened to less than this. If the line has less room, the name wraps. */
enum { LEAST_NAME_COLUMNS = 12 };

/* A layout writes the rows of a report. table_write adds what all tables have in common. */
typedef void table_layout(struct report *report, struct output *output);
void table_write(struct report *report, struct output *output, table_layout *layout);

void table_write_ranking(struct report *report, struct output *output);
void table_write_stacks(struct report *report, struct output *output);
void table_write_calls(struct report *report, struct output *output);
void table_write_sequence(struct report *report, struct output *output);
void table_write_usage(struct report *report, struct output *output);
void table_write_ranks(struct report *report, struct output *output);
void table_write_info(struct report *report, struct output *output);
void table_write_patterns(struct report *report, struct output *output);

/* The emphasis lasts until EMPHASIS_NONE. It has no effect if the output has no colour. */
void table_emphasize(struct output *output, enum emphasis emphasis);

/* Appends a name, escaped, and shortened to fit a line of which `used_columns` are taken. */
void table_put_name(struct output *output, const char *name, size_t used_columns);

/* Writes a line of text that is escaped already, and frees the buffer. On a terminal, a long line
 * is broken between words. */
void table_put_sentence(struct output *output, enum emphasis emphasis, struct buffer *text);

/* Writes a faint line in the same way. The text must need no escaping. */
void table_put_note(struct output *output, const char *text);

/* Appends the escaped name of the functions that the view's pattern chose. */
void table_put_named(struct report *report, struct buffer *out);

/* A stand-in is a row such as "(missing frames)". stand_in_bit returns a bit for each kind, and 0
 * for any other function. A layout collects the bits of its rows, and then has them explained. */
unsigned stand_in_bit(const struct report *report, uint32_t function);
void table_explain_stand_ins(struct output *output, unsigned bits);

/* Returns the explanation of one such bit, or NULL for 0. */
const char *stand_in_note(unsigned bit);

/* Says how many rows the table leaves out, and how to see them. Writes nothing if it has all
 * rows. */
void table_put_omissions(const struct report *report, struct output *output, const char *prefix);

/* Writes the note about overhead, if the report has one. */
void table_put_overhead(const struct report *report, struct output *output);

#endif
