/* Gives the values of a call as fields of JSON and CSV. For views. */
#ifndef TOOLS_ANALYSIS_REPORT_VALUES_VALUE_FIELDS_H
#define TOOLS_ANALYSIS_REPORT_VALUES_VALUE_FIELDS_H

#include "tools/analysis/cursor/call_values.h"
#include "tools/analysis/report/report.h"

/* `arguments`, `result` and `site`, for a view whose rows have `values`. */
extern const struct field VALUE_FIELDS[];

struct value value_in_form(enum value_form form, const char *text);

/* Like call_values_find, but it also knows "site". */
bool find_call_value(struct symbolizer *symbolizer, const struct call_values *values,
                     const char *name, struct call_value *value);

#endif
