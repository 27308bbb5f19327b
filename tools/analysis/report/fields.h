/* The fields that several views share, and the means to define more. For views only. */
#ifndef TOOLS_ANALYSIS_REPORT_FIELDS_H
#define TOOLS_ANALYSIS_REPORT_FIELDS_H

#include "tools/analysis/report/report.h"

extern const struct field FUNCTION_FIELDS[]; /* names and source of row->function */
extern const struct field TIME_FIELDS[];     /* calls and times */
extern const struct field DETAIL_FIELDS[];   /* what only paths give: means, uncertainty, marks */
extern const struct field KIND_FIELDS[];     /* whether row->function is a zone or stands in */
extern const struct field FRAME_FIELDS[];    /* what row_add_stack added after the row's members */

/* NULL and empty text are unknown. */
struct value value_text(const char *text);
struct value value_integer(uint64_t integer);
struct value value_unless_zero(uint64_t integer);
struct value value_boolean(bool boolean);
struct value value_list(size_t length);

/* Getters. The argument of the last three is an offset in the row. */
struct value field_name(struct report *report, const struct row *row, size_t unused);
struct value field_calls(struct report *report, const struct row *row, size_t offset);
struct value field_time(struct report *report, const struct row *row, size_t offset);
struct value field_flag(struct report *report, const struct row *row, size_t offset);

#define IN_ROW(member) offsetof(struct row, member)

/* The member at an offset in a struct. */
uint64_t integer_at(const void *record, size_t offset);

#endif
