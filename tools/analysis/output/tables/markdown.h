/* --format markdown: a report for a pull request, in GitHub's dialect. Text that comes from a trace
 * or a user is always written as code, where nothing is markup. compare/diff_markdown.c shares
 * these building blocks. */
#ifndef TOOLS_ANALYSIS_OUTPUT_TABLES_MARKDOWN_H
#define TOOLS_ANALYSIS_OUTPUT_TABLES_MARKDOWN_H

#include "tools/analysis/output/tables/table.h"

/* Writes a whole report. A view that has no Markdown table of its own goes through `layout`. */
void markdown_write(struct report *report, struct output *output, table_layout *layout);

/* Writes any text as a code span. */
void markdown_put_code(struct output *output, const char *text, bool in_table);

/* These write the tool's own words and numbers, never names. markdown_put_paragraph frees `text`.
 */
void markdown_put_prose(struct buffer *out, const char *text);
void markdown_put_paragraph(struct output *output, struct buffer *text);
void markdown_put_cell(struct buffer *out, const char *text);

/* Ends a table's line of titles with `noun`. The table has `numbers` columns that are aligned
 * right, and then `words` columns that are aligned left. */
void markdown_end_titles(struct output *output, const char *noun, size_t numbers, size_t words);

/* Ends a row with its name, which is indented by `depth`. */
void markdown_end_row(struct output *output, const char *label, uint32_t depth);

/* Ends a table, and says how many rows it leaves out. */
void markdown_end_table(struct output *output, const struct report *report);

void markdown_put_overhead(struct output *output, const struct report *report);

/* The warnings are part of the report, because the reader of a pull request does not see stderr. */
void markdown_put_warnings(struct output *output, const struct report *report);

#endif
