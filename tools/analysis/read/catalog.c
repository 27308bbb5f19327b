#include "tools/analysis/read/catalog.h"

#include <string.h>

#include "core/format/function_columns.h"

void catalog_init(struct catalog *catalog, struct arena *arena)
{
    struct span none = span_of_text("");
    *catalog = (struct catalog){
        .arena = arena,
        .process = {.program = none,
                    .arguments = none,
                    .host = none,
                    .clock_reason = none,
                    .live_path = none},
        .modules = KEYED_TABLE_OF(struct module_record),
        .functions = KEYED_TABLE_OF(struct function_record),
        .threads = KEYED_TABLE_OF(struct thread_record),
        .labels = KEYED_TABLE_OF(struct labels_record),
        .excerpt = {.reason = none},
        .notes = KEYED_TABLE_OF(const char *),
    };
}

void catalog_deinit(struct catalog *catalog)
{
    keyed_table_deinit(&catalog->modules);
    keyed_table_deinit(&catalog->functions);
    keyed_table_deinit(&catalog->threads);
    keyed_table_deinit(&catalog->labels);
    keyed_table_deinit(&catalog->notes);
    buffer_deinit(&catalog->readings);
}

bool catalog_takes(uint16_t kind)
{
    return kind == CHUNK_RUN || kind == CHUNK_FUNCTION_COLUMNS ||
           (kind >= CHUNK_PROCESS && kind <= CHUNK_EXCERPT && kind != CHUNK_EVENTS &&
            kind != CHUNK_SPANS);
}

/* Returns a lasting copy of the text, which is `earlier` if that is equal. A long run repeats its
 * records, and that must not make the arena grow. */
static struct span keep(struct catalog *catalog, struct span text, struct span earlier)
{
    if (earlier.data && span_equal(text, earlier))
        return earlier;
    const char *copy = arena_copy_shared(catalog->arena, text);
    return copy ? (struct span){copy, text.bytes} : span_of_text("");
}

static enum decoder_status add_process(struct catalog *catalog, struct process_record record)
{
    const struct process_record *earlier = &catalog->process;
    record.program = keep(catalog, record.program, earlier->program);
    record.arguments = keep(catalog, record.arguments, earlier->arguments);
    record.host = keep(catalog, record.host, earlier->host);
    record.clock_reason = keep(catalog, record.clock_reason, earlier->clock_reason);
    record.live_path = keep(catalog, record.live_path, earlier->live_path);
    record.job = keep(catalog, record.job, earlier->job);
    record.rank = keep(catalog, record.rank, earlier->rank);
    record.output_setting = keep(catalog, record.output_setting, earlier->output_setting);
    catalog->process = record;
    catalog->has_process = true;
    return DECODER_OK;
}

static enum decoder_status add_clock(struct catalog *catalog, struct clock_record record)
{
    if (!catalog->has_clock || record.ticks < catalog->first_clock.ticks)
        catalog->first_clock = record;
    if (!catalog->has_clock || record.ticks > catalog->last_clock.ticks)
        catalog->last_clock = record;
    catalog->has_clock = true;
    return DECODER_OK;
}

static enum decoder_status add_module(struct catalog *catalog, struct module_record record)
{
    if (record.id == 0 || record.id > LIMIT_ID)
        return DECODER_MALFORMED;
    struct module_record *kept = keyed_table_put(&catalog->modules, KEY_OF_ID(record.id));
    if (!kept)
        return DECODER_NO_MEMORY;
    record.path = keep(catalog, record.path, kept->path);
    record.build_id = keep(catalog, record.build_id, kept->build_id);
    *kept = record;
    return DECODER_OK;
}

static enum decoder_status add_function(struct catalog *catalog, struct function_record record)
{
    if (record.id == 0 || record.id > LIMIT_ID || record.module > LIMIT_ID)
        return DECODER_MALFORMED;
    struct function_record *kept = keyed_table_put(&catalog->functions, KEY_OF_ID(record.id));
    if (!kept)
        return DECODER_NO_MEMORY;
    record.symbol = keep(catalog, record.symbol, kept->symbol);
    record.unit = keep(catalog, record.unit, kept->unit);
    record.aliases = keep(catalog, record.aliases, kept->aliases);
    record.parameters = keep(catalog, record.parameters, kept->parameters);
    *kept = record;
    return DECODER_OK;
}

static enum decoder_status add_thread(struct catalog *catalog, struct thread_record record)
{
    if (record.id == 0 || record.id > UINT32_MAX)
        return DECODER_MALFORMED;
    struct thread_record *kept = keyed_table_put(&catalog->threads, KEY_OF_ID(record.id));
    if (!kept)
        return DECODER_NO_MEMORY;
    if ((catalog->keeps_readings || catalog->excerpt.from_ticks) &&
        record.read_ticks != kept->read_ticks)
        buffer_put(&catalog->readings,
                   &(struct time_reading){record.id, record.read_ticks, record.accounted_ns},
                   sizeof(struct time_reading));
    record.name = keep(catalog, record.name, kept->name);
    *kept = record;
    return catalog->readings.failed ? DECODER_NO_MEMORY : DECODER_OK;
}

static bool are_whole_pairs(struct span pairs)
{
    const char *text = pairs.data;
    size_t ends = 0;
    for (size_t i = 0; i < pairs.bytes; i++)
        ends += text[i] == '\0';
    return pairs.bytes == 0 || (ends % 2 == 0 && text[pairs.bytes - 1] == '\0');
}

static enum decoder_status add_labels(struct catalog *catalog, struct labels_record record)
{
    if (record.id == 0 || record.id > LIMIT_ID || !are_whole_pairs(record.pairs))
        return DECODER_MALFORMED;
    struct labels_record *kept = keyed_table_put(&catalog->labels, KEY_OF_ID(record.id));
    if (!kept)
        return DECODER_NO_MEMORY;
    record.pairs = keep(catalog, record.pairs, kept->pairs);
    *kept = record;
    return DECODER_OK;
}

static enum decoder_status add_excerpt(struct catalog *catalog, struct excerpt_record record)
{
    record.reason = keep(catalog, record.reason, catalog->excerpt.reason);
    catalog->excerpt = record;
    return DECODER_OK;
}

static enum decoder_status add_note(struct catalog *catalog, struct note_record record)
{
    if (record.text.bytes == 0)
        return DECODER_OK;
    const char **kept = keyed_table_put(&catalog->notes, record.text);
    if (!kept)
        return DECODER_NO_MEMORY;
    if (!*kept)
        *kept = arena_copy(catalog->arena, record.text);
    return DECODER_OK;
}

static enum decoder_status add_run(struct catalog *catalog, struct span payload)
{
    const struct run_record *record = payload.data;
    if (payload.bytes < sizeof *record)
        return DECODER_MALFORMED;
    struct span failure = {record->failure, strnlen(record->failure, sizeof record->failure)};
    catalog->run_has_failed |= failure.bytes != 0;
    return catalog_add(catalog, CHUNK_NOTES, &(struct note_record){failure});
}

static enum decoder_status add_record(struct catalog *catalog, enum chunk_kind kind,
                                      const void *record)
{
    switch (kind) {
    case CHUNK_PROCESS:
        return add_process(catalog, *(const struct process_record *)record);
    case CHUNK_CLOCK:
        return add_clock(catalog, *(const struct clock_record *)record);
    case CHUNK_MODULES:
        return add_module(catalog, *(const struct module_record *)record);
    case CHUNK_FUNCTIONS:
        return add_function(catalog, *(const struct function_record *)record);
    case CHUNK_THREADS:
        return add_thread(catalog, *(const struct thread_record *)record);
    case CHUNK_NOTES:
        return add_note(catalog, *(const struct note_record *)record);
    case CHUNK_LABELS:
        return add_labels(catalog, *(const struct labels_record *)record);
    case CHUNK_EXCERPT:
        return add_excerpt(catalog, *(const struct excerpt_record *)record);
    case CHUNK_END:
        catalog->end_ticks = ((const struct end_record *)record)->ticks;
        return DECODER_OK;
    default:
        return DECODER_MALFORMED;
    }
}

enum decoder_status catalog_add(struct catalog *catalog, enum chunk_kind kind, const void *record)
{
    enum decoder_status status = add_record(catalog, kind, record);
    return arena_has_failed(catalog->arena) ? DECODER_NO_MEMORY : status;
}

static enum decoder_status add_columns(struct catalog *catalog, struct span payload)
{
    struct buffer records = {0};
    bool is_whole = function_columns_unpack(payload, &records);
    enum decoder_status status =
        records.failed ? DECODER_NO_MEMORY
                       : catalog_add_all(catalog, CHUNK_FUNCTIONS, buffer_span(&records));
    buffer_deinit(&records);
    return status == DECODER_OK && !is_whole ? DECODER_MALFORMED : status;
}

enum decoder_status catalog_add_all(struct catalog *catalog, enum chunk_kind kind,
                                    struct span payload)
{
    if (kind == CHUNK_RUN)
        return add_run(catalog, payload);
    if (kind == CHUNK_FUNCTION_COLUMNS)
        return add_columns(catalog, payload);
    union {
        struct process_record process;
        struct clock_record clock;
        struct module_record module;
        struct function_record function;
        struct thread_record thread;
        struct end_record end;
        struct note_record note;
        struct labels_record labels;
        struct excerpt_record excerpt;
    } record;
    struct cursor cursor = cursor_over(payload);
    enum decoder_status status = DECODER_OK;
    while (status == DECODER_OK && record_read(&cursor, kind, &record))
        status = catalog_add(catalog, kind, &record);
    return cursor.failed ? DECODER_MALFORMED : status;
}

struct timing catalog_timing(const struct catalog *catalog)
{
    struct timing timing = {.sampled = catalog->last_clock.untimed};
    if (catalog->process.clock == CLOCK_KIND_OS) {
        timing.span_ticks = timing.span_ns = 1;
    } else if (catalog->last_clock.monotonic_ns > catalog->first_clock.monotonic_ns) {
        timing.span_ticks = catalog->last_clock.ticks - catalog->first_clock.ticks;
        timing.span_ns = catalog->last_clock.monotonic_ns - catalog->first_clock.monotonic_ns;
    }
    return timing;
}

uint64_t catalog_ns_until(const struct catalog *catalog, uint64_t ticks)
{
    struct timing timing = catalog_timing(catalog);
    return catalog->has_clock && ticks > catalog->first_clock.ticks
               ? timing_ns(&timing, ticks - catalog->first_clock.ticks)
               : 0;
}

uint64_t catalog_ticks_at(const struct catalog *catalog, uint64_t wall_ns)
{
    if (wall_ns <= catalog->first_clock.wall_ns)
        return wall_ns < catalog->first_clock.wall_ns ? 0 : catalog->first_clock.ticks;
    struct timing timing = catalog_timing(catalog);
    if (!timing.span_ns) /* no time has passed in the trace */
        return UINT64_MAX;
    __uint128_t scaled = (__uint128_t)(wall_ns - catalog->first_clock.wall_ns) * timing.span_ticks -
                         timing.span_ticks / 2;
    __uint128_t ticks = scaled / timing.span_ns + (scaled % timing.span_ns != 0);
    ticks += catalog->first_clock.ticks;
    return ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
}
