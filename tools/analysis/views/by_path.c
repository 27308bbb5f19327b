/* --by-path: the call tree, with one row for each path. */
#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"

static bool build(struct report *report)
{
    report->row_count = report->profile->path_count;
    return true;
}

static struct value get_id(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_integer((report->rows ? (uint64_t)(row - report->rows) : row->place) + 1);
}

static struct value get_parent(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return row->parent == PROFILE_NONE ? value_text(NULL) : value_integer(row->parent + 1);
}

static struct value get_depth(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_integer(row->depth + 1);
}

const struct field TREE_FIELDS[] = {
    {"id", get_id, 0, NULL},
    {"parent", get_parent, 0, NULL},
    {"depth", get_depth, 0, NULL},
    {0},
};

const struct view VIEW_BY_PATH = {
    .name = "by-path",
    .help = "the same for each call path, as a tree",
    .row_noun = "path",
    .rows_noun = "paths",
    .shape = SHAPE_TREE,
    .fields = {TREE_FIELDS, FUNCTION_FIELDS, TIME_FIELDS, DETAIL_FIELDS, KIND_FIELDS},
    .has_percentiles = true,
    .has_allocations = true,
    .lists_paths = true,
    .build = build,
};
