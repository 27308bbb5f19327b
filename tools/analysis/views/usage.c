/* --allocations, --locks and --io. Each row has its figures in row->usage. */
#include <stdlib.h>

#include "tools/analysis/base/arena.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/values/lock_holders.h"
#include "tools/analysis/views/views.h"

static uint32_t function_of(const struct profile *profile, uint32_t path)
{
    return path == PROFILE_NONE ? PROFILE_NONE : PATH_AT(profile, path)->function;
}

static bool prepare(struct report *report, enum usage_kind kind)
{
    report->selection.min_time_ns = 0;
    return report_check_usage(report, 1u << kind) && report_read_usage(report);
}

static void fill_row(const struct report *report, struct row *row, const struct profile_usage *sum)
{
    row->usage = sum;
    row->subject = sum->path;
    row->function = function_of(report->profile, sum->path);
    row->name = row->function == PROFILE_NONE ? OUTSIDE_NAME
                                              : report->symbolizer->entries[row->function].name;
    row->weight = sum->kind == USAGE_ALLOCATIONS ? sum->bytes : sum->ns;
}

/* The peak of the whole is less than the sum of its parts' peaks. */
static bool add_total(struct report *report, enum usage_kind kind)
{
    struct profile *profile = report->profile;
    struct profile_usage *total = arena_allocate(profile->arena, sizeof *total);
    size_t count;
    const struct profile_usage *usage = profile_usage(profile, &count);
    uint64_t peak_bytes = 0;
    for (size_t i = 0; total && i < count; i++) {
        if (usage[i].kind == kind)
            usage_add(total, &usage[i]);
        peak_bytes += usage[i].kind == USAGE_HEAP_OF_PROCESS ? usage[i].peak_bytes : 0;
    }
    if (total && !profile->has_rough_peaks)
        total->peak_bytes = peak_bytes;
    report->total.usage = total;
    return total != NULL;
}

static bool group_by_function(const struct profile *profile, enum usage_kind kind,
                              struct keyed_table *sums)
{
    size_t count;
    const struct profile_usage *usage = profile_usage(profile, &count);
    bool has_own_peaks = kind == USAGE_ALLOCATIONS && !profile->has_rough_peaks, ok = true;
    struct buffer key = {0};
    for (size_t i = 0; ok && i < count; i++) {
        bool is_peak = has_own_peaks && usage[i].kind == USAGE_HEAP_OF_FUNCTION;
        if (usage[i].kind != kind && !is_peak)
            continue;
        const uint32_t functions[] = {is_peak ? usage[i].function
                                              : function_of(profile, usage[i].path),
                                      is_peak ? PROFILE_NONE : usage[i].function};
        key.bytes = 0;
        buffer_put(&key, functions, sizeof functions);
        append(&key, usage[i].name);
        struct profile_usage *sum = keyed_table_put(sums, buffer_span(&key)), part = usage[i];
        ok = sum && !key.failed;
        if (ok && is_peak) {
            sum->peak_bytes += part.peak_bytes;
        } else if (ok) {
            part.peak_bytes = has_own_peaks ? 0 : part.peak_bytes;
            usage_add(&part, sum);
            *sum = part;
        }
    }
    buffer_deinit(&key);
    return ok;
}

static bool build_by_function(struct report *report, enum usage_kind kind)
{
    struct keyed_table sums = KEYED_TABLE_OF(struct profile_usage);
    bool built = prepare(report, kind) && group_by_function(report->profile, kind, &sums) &&
                 report_make_rows(report, sums.count) && add_total(report, kind);
    report->facts = sums.items;
    report->row_count = 0;
    for (size_t i = 0; built && i < sums.count; i++) {
        const struct profile_usage *sum = keyed_table_item(&sums, i);
        if (sum->count)
            fill_row(report, &report->rows[report->row_count++], sum);
    }
    sums.items = (struct buffer){0};
    keyed_table_deinit(&sums);
    return built;
}

static bool build_allocations(struct report *report)
{
    return build_by_function(report, USAGE_ALLOCATIONS);
}

static bool build_locks(struct report *report)
{
    return build_by_function(report, USAGE_LOCKS);
}

static bool build_io(struct report *report)
{
    return build_by_function(report, USAGE_IO);
}

/* The tree has the paths that allocate, and their callers. `own` is by path plus 1. */
static void list_paths(struct report *report, const struct profile_usage *inclusive,
                       struct profile_usage *own, uint32_t *row_of)
{
    const struct profile *profile = report->profile;
    report->row_count = 0;
    for (uint32_t i = 0; i <= profile->path_count; i++) {
        if (!(i ? inclusive[i - 1].count : own[i].count))
            continue;
        struct row *row = &report->rows[report->row_count];
        row_of[i] = (uint32_t)report->row_count++;
        own[i].path = i - 1;
        fill_row(report, row, &own[i]);
        if (!i)
            continue;
        const struct profile_path *path = PATH_AT(profile, i - 1);
        row->weight = inclusive[i - 1].bytes;
        row->depth = path->depth;
        row->parent = path->parent == PROFILE_NONE ? PROFILE_NONE : row_of[path->parent + 1];
    }
}

static bool build_tree(struct report *report)
{
    struct profile *profile = report->profile;
    if (!prepare(report, USAGE_ALLOCATIONS) || !add_total(report, USAGE_ALLOCATIONS) ||
        !inclusive_allocations(profile) ||
        !buffer_item(&report->facts, profile->path_count, sizeof(struct profile_usage)))
        return false;
    struct profile_usage *own = (struct profile_usage *)(void *)report->facts.data;
    size_t count, row_count = 1;
    const struct profile_usage *usage = profile_usage(profile, &count);
    for (size_t i = 0; i < count; i++)
        if (usage[i].kind == USAGE_ALLOCATIONS)
            usage_add(&own[(uint32_t)(usage[i].path + 1)], &usage[i]);
    for (size_t i = 0; i < profile->path_count; i++)
        row_count += profile->inclusive_allocations[i].count != 0;
    uint32_t *row_of = calloc(profile->path_count + 1, sizeof *row_of);
    bool built = row_of && report_make_rows(report, row_count);
    if (built)
        list_paths(report, profile->inclusive_allocations, own, row_of);
    free(row_of);
    return built;
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    const struct profile_usage *usage = row->usage;
    append(out, row->function == PROFILE_NONE
                    ? row->name
                    : display_name(&report->display_names, row->function));
    if (usage->kind != USAGE_ALLOCATIONS)
        append_format(out, "  %s", usage->name);
    if (usage->kind == USAGE_LOCKS)
        put_lock_holder(report, usage, out);
}

static struct value get_figure(struct report *report, const struct row *row, size_t offset)
{
    return value_integer(integer_at((row ? row : &report->total)->usage, offset));
}

static struct value get_weight(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_integer(row->weight);
}

static struct value get_name(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_text(row->usage ? row->usage->name : NULL);
}

#define FIGURE(name, member)                                                                       \
    {                                                                                              \
        name, get_figure, offsetof(struct profile_usage, member), NULL                             \
    }

static const struct field ALLOCATION_FIELDS[] = {
    FIGURE("allocations", count),
    FIGURE("allocated_bytes", bytes),
    FIGURE("live_bytes", live_bytes),
    FIGURE("peak_bytes", peak_bytes),
    {0},
};

static const struct field HEAP_FIELDS[] = {
    FIGURE("total_allocations", count),
    FIGURE("total_allocated_bytes", bytes),
    FIGURE("total_live_bytes", live_bytes),
    FIGURE("total_peak_bytes", peak_bytes),
    {0},
};

static const struct field WEIGHT_FIELDS[] = {{"inclusive_allocated_bytes", get_weight, 0, NULL},
                                             {0}};

static const struct field WAIT_FIELDS[] = {
    FIGURE("waiting_ns", ns), FIGURE("waits", count), FIGURE("longest_ns", longest_ns), {0}};

static const struct field IO_FIELDS[] = {FIGURE("waiting_ns", ns),
                                         FIGURE("operations", count),
                                         FIGURE("bytes", bytes),
                                         FIGURE("longest_ns", longest_ns),
                                         {0}};

static const struct field TARGET_FIELDS[] = {{"target", get_name, 0, NULL}, {0}};

const struct view VIEW_ALLOCATIONS = {
    .name = "allocations",
    .help = "what each function, or with --by-path path, allocated",
    .row_noun = "function",
    .rows_noun = "functions",
    .shape = SHAPE_USAGE,
    .fields = {FUNCTION_FIELDS, KIND_FIELDS, ALLOCATION_FIELDS},
    .heading = HEAP_FIELDS,
    .columns = ALLOCATION_FIELDS,
    .by_path = &VIEW_ALLOCATIONS_BY_PATH,
    .build = build_allocations,
    .put_label = put_label,
};

const struct view VIEW_ALLOCATIONS_BY_PATH = {
    .name = "allocations",
    .row_noun = "path",
    .rows_noun = "paths",
    .shape = SHAPE_USAGE,
    .fields = {TREE_FIELDS, FUNCTION_FIELDS, KIND_FIELDS, ALLOCATION_FIELDS, WEIGHT_FIELDS},
    .heading = HEAP_FIELDS,
    .columns = ALLOCATION_FIELDS,
    .build = build_tree,
    .put_label = put_label,
};

const struct view VIEW_LOCKS = {
    .name = "locks",
    .help = "who waited for which lock, and who held it",
    .row_noun = "row",
    .rows_noun = "rows",
    .shape = SHAPE_USAGE,
    .fields = {FUNCTION_FIELDS, KIND_FIELDS, LOCK_FIELDS, WAIT_FIELDS},
    .columns = WAIT_FIELDS,
    .build = build_locks,
    .put_label = put_label,
};

const struct view VIEW_IO = {
    .name = "io",
    .help = "what each function read and wrote, by file or socket",
    .row_noun = "row",
    .rows_noun = "rows",
    .shape = SHAPE_USAGE,
    .fields = {FUNCTION_FIELDS, KIND_FIELDS, TARGET_FIELDS, IO_FIELDS},
    .columns = IO_FIELDS,
    .build = build_io,
    .put_label = put_label,
};
