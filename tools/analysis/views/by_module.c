/* --by-module: one row for each build of a program or library. */
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/views/views.h"

enum { LABEL_BUILD_ID_BYTES = 4 };

/* The rows of the modules are followed by a row for each kind of function that has no module, such
 * as zones. */
static bool build(struct report *report)
{
    const struct profile *profile = report->profile;
    uint32_t *row_of = calloc(profile->function_count + 1, sizeof *row_of);
    bool built = row_of && report_make_rows(report, profile->module_count + KIND_COUNT);
    for (size_t i = 0; built && i < profile->function_count; i++) {
        uint32_t module = profile->functions[i].module;
        const struct function_info *entry = &report->symbolizer->entries[i];
        bool in_module = module != PROFILE_NONE && entry->kind == KIND_FUNCTION;
        row_of[i] = in_module ? module : (uint32_t)profile->module_count + entry->kind;
        report->rows[row_of[i]].name = in_module ? entry->module : stand_in_group(entry->kind);
    }
    built = built && group_paths(report, row_of);
    free(row_of);
    return built;
}

static bool is_module(const struct report *report, const struct row *row)
{
    return row->name && row->subject < report->profile->module_count;
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    if (!is_module(report, row)) {
        append(out, row->name ? row->name : "(unknown)");
        return;
    }
    const struct profile *profile = report->profile;
    const struct profile_module *module = &profile->modules[row->subject];
    size_t same_name = 0, same_path = 0;
    for (size_t i = 0; i < profile->module_count; i++) {
        same_name += strcmp(path_base_name(profile->modules[i].path), row->name) == 0;
        same_path += strcmp(profile->modules[i].path, module->path) == 0;
    }
    append(out, same_name > 1 || report->selection.full_names ? module->path : row->name);
    if (same_path > 1) {
        append(out, " [");
        append_hex(out, module->build_id, LABEL_BUILD_ID_BYTES);
        append(out, "]");
    }
}

static struct value get_path(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_text(is_module(report, row) ? report->profile->modules[row->subject].path : NULL);
}

static struct value get_build_id(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    struct buffer hex = {0};
    if (is_module(report, row))
        append_hex(&hex, report->profile->modules[row->subject].build_id, SIZE_MAX);
    return value_text(symbolizer_keep(report->symbolizer, &hex));
}

static const struct field MODULE_FIELDS[] = {
    {"module", field_name, 0, NULL},
    {"path", get_path, 0, NULL},
    {"build_id", get_build_id, 0, NULL},
    {0},
};

const struct view VIEW_BY_MODULE = {
    .name = "by-module",
    .help = "the same for each program and library",
    .row_noun = "module",
    .rows_noun = "modules",
    .shape = SHAPE_CODE,
    .fields = {MODULE_FIELDS, TIME_FIELDS, DETAIL_FIELDS},
    .build = build,
    .put_label = put_label,
};
