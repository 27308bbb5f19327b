/* A field is a column of a JSON or CSV report. These are the sets of fields that several views
 * share, and the helpers with which a view defines its own. For views. */
#ifndef TOOLS_ANALYSIS_REPORT_FIELDS_H
#define TOOLS_ANALYSIS_REPORT_FIELDS_H

#include "tools/analysis/report/report.h"

extern const struct field FUNCTION_FIELDS[]; /* the names and source of row->function */
extern const struct field TIME_FIELDS[];     /* calls and times */
extern const struct field DETAIL_FIELDS[]; /* means, uncertainty and flags of rows made of paths */
extern const struct field KIND_FIELDS[];   /* whether row->function is real, a zone or a stand-in */
extern const struct field FRAME_FIELDS[];  /* the stack that row_add_stack gave the row */

/* NULL and empty text both give the value null, which means unknown. */
struct value value_text(const char *text);
struct value value_integer(uint64_t integer);
struct value value_unless_zero(uint64_t integer);
struct value value_boolean(bool boolean);
struct value value_list(size_t length);

/* These can be the `get` of a field. The last three read the member of the row that lies at
 * `offset`, which IN_ROW gives. */
struct value field_name(struct report *report, const struct row *row, size_t unused);
struct value field_calls(struct report *report, const struct row *row, size_t offset);
struct value field_time(struct report *report, const struct row *row, size_t offset);
struct value field_flag(struct report *report, const struct row *row, size_t offset);

/* These give the ends of a row's range. `which` is an enum which_time. */
struct value field_low(struct report *report, const struct row *row, size_t which);
struct value field_high(struct report *report, const struct row *row, size_t which);

#define IN_ROW(member) offsetof(struct row, member)

/* Reads the uint64_t that lies at an offset in any struct. */
uint64_t integer_at(const void *record, size_t offset);

#endif
