/* --format pprof: a gzipped Profile message of profile.proto, with a sample for each path and set
 * of labels. */
#include <stdlib.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/exports/call_tree.h"
#include "tools/analysis/output/exports/credits.h"
#include "tools/analysis/output/exports/gzip.h"
#include "tools/analysis/output/exports/protobuf.h"

/* The numbers of the fields in profile.proto. Each enum is for one message. */
enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING_TABLE = 6,
    PPROF_TIME_NANOS = 9,
    PPROF_DURATION_NANOS = 10,
    PPROF_PERIOD_TYPE = 11,
    PPROF_PERIOD = 12,
    PPROF_COMMENT = 13,
    PPROF_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT = 2 };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_STR = 2 };
enum {
    MAPPING_ID = 1,
    MAPPING_MEMORY_LIMIT = 3,
    MAPPING_FILENAME = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILENAMES = 8,
    MAPPING_HAS_LINE_NUMBERS = 9,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION_ID = 1, LINE_LINE = 2 };
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME = 3,
    FUNCTION_FILENAME = 4,
    FUNCTION_START_LINE = 5,
};

static const struct {
    const char *type, *unit;
} SAMPLE_TYPES[][MEASURE_COUNT] = {
    {{"calls", "count"}, {"wall", "nanoseconds"}, {"running", "nanoseconds"}},
    {{"alloc_objects", "count"}, {"alloc_space", "bytes"}, {"inuse_space", "bytes"}},
};

struct pprof {
    struct report *report;
    struct call_tree tree;
    enum measure first_measure;
    struct gzip gzip;
    /* Built apart from the output, to which new strings are written meanwhile. */
    struct buffer message;
    /* The index of each string in the string table, except the empty one. */
    struct keyed_table strings;
};

static uint64_t index_of(struct pprof *pprof, const char *text)
{
    if (!text || !text[0])
        return 0;
    uint64_t *index = keyed_table_put(&pprof->strings, span_of_text(text));
    if (!index) {
        pprof->message.failed = true;
        return 0;
    }
    if (*index == 0) {
        *index = pprof->strings.count;
        protobuf_put_text(&pprof->gzip.plain, PPROF_STRING_TABLE, text);
    }
    return *index;
}

static void put_string(struct pprof *pprof, uint32_t field, const char *text)
{
    protobuf_put_number(&pprof->message, field, index_of(pprof, text));
}

static void end_message(struct pprof *pprof, uint32_t field)
{
    size_t opened = protobuf_open(&pprof->gzip.plain, field);
    buffer_put(&pprof->gzip.plain, pprof->message.data, pprof->message.bytes);
    protobuf_close(&pprof->gzip.plain, opened);
    pprof->message.bytes = 0;
    gzip_flush_if_full(&pprof->gzip);
}

static void put_value_type(struct pprof *pprof, uint32_t field, enum measure measure)
{
    put_string(pprof, VALUE_TYPE_TYPE,
               SAMPLE_TYPES[pprof->report->selection.weighs_bytes][measure].type);
    put_string(pprof, VALUE_TYPE_UNIT,
               SAMPLE_TYPES[pprof->report->selection.weighs_bytes][measure].unit);
    end_message(pprof, field);
}

/* pprof merges profiles only if their period types agree, so the period type does not depend on the
 * selection. */
static void put_header(struct pprof *pprof)
{
    struct buffer *out = &pprof->gzip.plain;
    const struct profile *profile = pprof->report->profile;
    protobuf_put_text(out, PPROF_STRING_TABLE, "");
    for (enum measure measure = pprof->first_measure; measure < MEASURE_COUNT; measure++)
        put_value_type(pprof, PPROF_SAMPLE_TYPE, measure);
    protobuf_put_number(
        out, PPROF_DEFAULT_SAMPLE_TYPE,
        index_of(pprof,
                 SAMPLE_TYPES[pprof->report->selection.weighs_bytes][pprof->tree.time].type));
    put_value_type(pprof, PPROF_PERIOD_TYPE, MEASURE_WALL);
    protobuf_put_number(out, PPROF_PERIOD, 1);
    uint64_t start_wall_ns = profile_start_wall_ns(profile);
    if (start_wall_ns)
        protobuf_put_number(out, PPROF_TIME_NANOS, start_wall_ns + profile->window_from_ns);
    protobuf_put_number(out, PPROF_DURATION_NANOS, profile->window_to_ns - profile->window_from_ns);
}

/* Addresses are written as offsets in their module, so that a function has the same address in
 * every process. */
static void put_mapping(struct pprof *pprof, uint32_t index, uint64_t limit, bool has_lines)
{
    const struct profile_module *module = &pprof->report->profile->modules[index];
    struct buffer *message = &pprof->message, build_id = {0};
    append_hex(&build_id, module->build_id, SIZE_MAX);
    protobuf_put_number(message, MAPPING_ID, index + 1);
    protobuf_put_number(message, MAPPING_MEMORY_LIMIT, limit);
    put_string(pprof, MAPPING_FILENAME, module->path);
    put_string(pprof, MAPPING_BUILD_ID, terminated(&build_id));
    protobuf_put_number(message, MAPPING_HAS_FUNCTIONS, true);
    protobuf_put_number(message, MAPPING_HAS_FILENAMES, has_lines);
    protobuf_put_number(message, MAPPING_HAS_LINE_NUMBERS, has_lines);
    end_message(pprof, PPROF_MAPPING);
    output_release(pprof->gzip.output, &build_id);
}

/* pprof takes the first mapping for the main program. */
static void put_mappings(struct pprof *pprof)
{
    const struct profile *profile = pprof->report->profile;
    struct {
        uint64_t limit;
        bool has_lines;
    } *uses = calloc(profile->module_count + 1, sizeof *uses);
    if (!uses) {
        pprof->message.failed = true;
        return;
    }
    for (size_t i = 0; i < pprof->tree.function_count; i++) {
        const struct profile_function *function = &profile->functions[pprof->tree.functions[i]];
        if (function->module == PROFILE_NONE)
            continue;
        if (function->offset >= uses[function->module].limit)
            uses[function->module].limit = function->offset + 1;
        if (symbolizer_locate(pprof->report->symbolizer, pprof->tree.functions[i])->file)
            uses[function->module].has_lines = true;
    }
    for (int libraries = 0; libraries <= 1; libraries++)
        for (uint32_t i = 0; i < profile->module_count; i++)
            if (uses[i].limit &&
                libraries == (strcmp(profile->modules[i].path, profile->processes->program) != 0))
                put_mapping(pprof, i, uses[i].limit, uses[i].has_lines);
    free(uses);
}

/* Each function has one location, with the same id. If a function's name equals its system name,
 * pprof derives the name anew, and cuts off whatever looks like parameters. */
static void put_function(struct pprof *pprof, uint32_t function)
{
    struct report *report = pprof->report;
    const struct profile_function *code = &report->profile->functions[function];
    const struct function_info *entry = symbolizer_locate(report->symbolizer, function);
    const char *name = display_name(&report->display_names, function);
    struct buffer *message = &pprof->message;
    uint64_t id = pprof->tree.places[function] + 1;

    protobuf_put_number(message, FUNCTION_ID, id);
    put_string(pprof, FUNCTION_NAME, name);
    const char *symbol = symbolizer_symbol(report->symbolizer, function);
    if (strcmp(name, symbol) != 0)
        put_string(pprof, FUNCTION_SYSTEM_NAME, symbol);
    put_string(pprof, FUNCTION_FILENAME, symbolizer_source_path(report->symbolizer, function));
    protobuf_put_number(message, FUNCTION_START_LINE, entry->line);
    end_message(pprof, PPROF_FUNCTION);

    protobuf_put_number(message, LOCATION_ID, id);
    if (code->module != PROFILE_NONE) {
        protobuf_put_number(message, LOCATION_MAPPING_ID, code->module + 1);
        protobuf_put_number(message, LOCATION_ADDRESS, code->offset);
    }
    size_t line = protobuf_open(message, LOCATION_LINE);
    protobuf_put_number(message, LINE_FUNCTION_ID, id);
    protobuf_put_number(message, LINE_LINE, entry->line);
    protobuf_close(message, line);
    end_message(pprof, PPROF_LOCATION);
}

static void put_sample(struct pprof *pprof, uint32_t index)
{
    const struct call_tree *tree = &pprof->tree;
    const struct call_node *node = NODE_AT(tree, index);
    struct buffer *message = &pprof->message;
    if (!node->own.of[MEASURE_CALLS] && !node->own.of[MEASURE_WALL])
        return;

    size_t opened = protobuf_open(message, SAMPLE_LOCATION_ID);
    for (; index != PROFILE_NONE; index = NODE_AT(tree, index)->parent)
        buffer_put_varint(message, tree->places[NODE_AT(tree, index)->function] + 1);
    protobuf_close(message, opened);

    opened = protobuf_open(message, SAMPLE_VALUE);
    for (enum measure measure = pprof->first_measure; measure < MEASURE_COUNT; measure++)
        buffer_put_varint(message, node->own.of[measure]);
    protobuf_close(message, opened);

    const struct profile_labels *labels = &pprof->report->profile->labels[node->labels];
    for (size_t i = 0; node->labels && i < labels->count; i++) {
        opened = protobuf_open(message, SAMPLE_LABEL);
        put_string(pprof, LABEL_KEY, labels->keys[i]);
        put_string(pprof, LABEL_STR, labels->values[i]);
        protobuf_close(message, opened);
    }
    end_message(pprof, PPROF_SAMPLE);
}

static void put_comment(struct pprof *pprof, const char *text)
{
    protobuf_put_number(&pprof->gzip.plain, PPROF_COMMENT, index_of(pprof, text));
}

static void put_profile(struct pprof *pprof, const struct output *output)
{
    put_header(pprof);
    put_mappings(pprof);
    for (size_t i = 0; i < pprof->tree.function_count; i++)
        put_function(pprof, pprof->tree.functions[i]);
    for (uint32_t i = 0; i < pprof->tree.count && !output->error; i++)
        put_sample(pprof, i);
    put_comment(pprof, pprof->report->selection.weighs_bytes ? EXPORTER ": allocations"
                       : pprof->report->selection.raw        ? EXPORTER ": raw time"
                                                             : EXPORTER ": net time");
    const char *note;
    for (size_t i = 0; (note = report_warning(pprof->report, i)); i++)
        put_comment(pprof, note);
}

static void write_pprof(struct report *report, struct output *output)
{
    struct pprof pprof = {
        .report = report,
        .first_measure = report->profile->is_sampled ? MEASURE_WALL : MEASURE_CALLS,
        .strings = KEYED_TABLE_OF(uint64_t),
    };
    gzip_init(&pprof.gzip, output);
    if (call_tree_init(&pprof.tree, report, SPELLED_OUT_LEVELS, output))
        put_profile(&pprof, output);
    gzip_deinit(&pprof.gzip);
    call_tree_deinit(&pprof.tree);
    keyed_table_deinit(&pprof.strings);
    output_release(output, &pprof.message);
}

const struct format FORMAT_PPROF = {.name = "pprof",
                                    .extension = ".pprof",
                                    .other_extension = ".pb.gz",
                                    .is_export = true,
                                    .can_weigh_bytes = true,
                                    .is_binary = true,
                                    .needs_labels = true,
                                    .write = write_pprof};
