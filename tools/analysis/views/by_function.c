/* --by-function: one row for each function, added up over all paths that lead to it. */
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/views/views.h"

const struct view VIEW_BY_FUNCTION = {
    .name = "by-function",
    .help = "calls and time of each function (the default)",
    .row_noun = "function",
    .rows_noun = "functions",
    .shape = SHAPE_CODE,
    .fields = {FUNCTION_FIELDS, TIME_FIELDS, DETAIL_FIELDS, KIND_FIELDS},
    .has_percentiles = true,
    .has_allocations = true,
    .build = group_paths_by_function,
};
