/* --by-line: one row for each source line on which samples found a function. The time of a function
 * whose lines are unknown has a row too, so that the rows add up to the whole. */
#include "tools/analysis/views/by_line.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/path.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"

struct source_place row_source_place(const struct report *report, const struct row *row)
{
    if (row->subject == PROFILE_NONE)
        return (struct source_place){0};
    const struct profile_function *place = &report->profile->functions[row->subject];
    return (struct source_place){place->unit, (uint32_t)place->offset};
}

static bool is_on_a_path(const struct profile *profile, const struct profile_line *line)
{
    return line->path != PROFILE_NONE && PATH_AT(profile, line->path)->function == line->function;
}

static bool is_recursive(const struct profile *profile, const struct profile_line *line)
{
    for (const struct profile_line *outer = line; outer->caller != PROFILE_NONE;) {
        outer = &profile->lines[outer->caller];
        if (outer->place == line->place && outer->function == line->function &&
            outer->path != PROFILE_NONE)
            return true;
    }
    return false;
}

/* The time of a function that was taken off the paths goes to the line that called it. */
static const struct profile_line *shown_line(const struct profile *profile,
                                             const struct profile_line *line)
{
    uint32_t path = line->path;
    while (!is_on_a_path(profile, line)) {
        if (line->caller == PROFILE_NONE)
            return NULL;
        line = &profile->lines[line->caller];
    }
    return line->path == path ? line : NULL;
}

static struct row *row_of(struct report *report, struct keyed_table *rows, uint32_t function,
                          uint32_t place)
{
    struct row *row = keyed_table_put(rows, KEY_OF_ID((uint64_t)function << 32 | place));
    if (row && !row->name)
        *row = (struct row){.name = report->symbolizer->entries[function].name,
                            .subject = place,
                            .function = function,
                            .parent = PROFILE_NONE,
                            .sampled = true};
    return row;
}

static void subtract(struct times *times, const struct times *part)
{
    times->raw_ns -= part->raw_ns;
    times->net_ns -= part->net_ns;
    times->waiting_ns -= part->waiting_ns;
    wait_parts_subtract(&times->waiting_parts, part->waiting_parts);
}

/* `rests` starts as each function's exclusive time, and keeps what no line has. */
static bool add_lines(struct report *report, struct keyed_table *rows, struct times *rests)
{
    const struct profile *profile = report->profile;
    for (size_t i = 0; i < profile->line_count; i++) {
        const struct profile_line *line = &profile->lines[i], *shown = shown_line(profile, line);
        if (!shown)
            continue;
        struct row *row = row_of(report, rows, shown->function, shown->place);
        if (!row)
            return false;
        times_add(&row->exclusive, &line->exclusive);
        subtract(&rests[shown->function], &line->exclusive);
        if (shown == line && !is_recursive(profile, line))
            times_add(&row->inclusive, &line->inclusive);
    }
    return true;
}

static bool add_rests(struct report *report, struct keyed_table *rows, const struct times *rests)
{
    for (uint32_t i = 0; i < report->profile->function_count; i++) {
        if (!rests[i].raw_ns)
            continue;
        struct row *row = row_of(report, rows, i, PROFILE_NONE);
        if (!row)
            return false;
        row->inclusive = row->exclusive = rests[i];
    }
    return true;
}

static bool build(struct report *report)
{
    struct profile *profile = report->profile;
    if (!profile->is_sampled)
        return report_make_rows(report, 0) &&
               profile_warn(profile, "only samples tell the time of lines; take some with "
                                     "`trace-ctl sample`, or try --by-file");
    struct keyed_table rows = KEYED_TABLE_OF(struct row);
    struct times *rests = calloc(profile->function_count + 1, sizeof *rests);
    for (size_t i = 0; rests && i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        times_add(&rests[path->function], &path->exclusive);
    }
    bool built = rests && add_lines(report, &rows, rests) && add_rests(report, &rows, rests) &&
                 report_make_rows(report, rows.count);
    if (built && rows.count)
        memcpy(report->rows, rows.items.data, rows.count * sizeof(struct row));
    free(rests);
    keyed_table_deinit(&rows);
    return built &&
           (profile->line_count || !profile->path_count ||
            profile_warn(profile, "no sample has a line: that takes debug information (-g) while "
                                  "sampling from outside, and a summary keeps none"));
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    struct source_place place = row_source_place(report, row);
    if (place.file)
        append_format(out, "%s:%" PRIu32 "  ",
                      report->selection.full_names ? place.file : path_base_name(place.file),
                      place.line);
    append(out, display_name(&report->display_names, row->function));
}

static struct value get_file(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_text(row_source_place(report, row).file);
}

static struct value get_line(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_unless_zero(row_source_place(report, row).line);
}

static struct value get_module(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_text(report->symbolizer->entries[row->function].module);
}

static const struct field LINE_FIELDS[] = {
    {"file", get_file, 0, NULL},
    {"line", get_line, 0, NULL},
    {"function", field_name, 0, NULL},
    {"module", get_module, 0, NULL},
    {0},
};

const struct view VIEW_BY_LINE = {
    .name = "by-line",
    .help = "the same for each source line of a sampled profile",
    .row_noun = "line",
    .rows_noun = "lines",
    .shape = SHAPE_CODE,
    .fields = {LINE_FIELDS, TIME_FIELDS, DETAIL_FIELDS},
    .build = build,
    .put_label = put_label,
};
