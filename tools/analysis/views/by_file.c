/* --by-file: one row for each source file that defines a function. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/views/views.h"

static bool build(struct report *report)
{
    size_t count = report->profile->function_count;
    const char **files = calloc(count + 1, sizeof *files);
    for (uint32_t i = 0; files && i < count; i++) {
        const struct function_info *entry = symbolizer_locate(report->symbolizer, i);
        files[i] = entry->kind == KIND_FUNCTION ? entry->file : stand_in_group(entry->kind);
    }
    bool built = files && group_paths_by_text(report, files);
    free(files);
    return built;
}

static const char *relative_to_here(const char *path)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return path;
    size_t bytes = strlen(here);
    return strncmp(path, here, bytes) == 0 && path[bytes] == '/' ? path + bytes + 1 : path;
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    if (!row->name)
        append(out, "(unknown)");
    else
        append(out, report->selection.full_names ? row->name : relative_to_here(row->name));
}

static const struct field FILE_FIELDS[] = {{"file", field_name, 0, NULL}, {0}};

const struct view VIEW_BY_FILE = {
    .name = "by-file",
    .help = "the same for each source file; needs debug information",
    .row_noun = "file",
    .rows_noun = "files",
    .shape = SHAPE_CODE,
    .needs_sources = true,
    .fields = {FILE_FIELDS, TIME_FIELDS, DETAIL_FIELDS},
    .build = build,
    .put_label = put_label,
};
