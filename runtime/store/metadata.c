#include "runtime/store/metadata.h"

#include "runtime/state/clock.h"
#include "runtime/state/cost_samples.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"
#include "runtime/state/texts.h"

enum { CLOCK_POINT_LIMIT_MS = 10000, RECORDS_TARGET_BYTES = 1 << 20 };

static const enum chunk_kind chunk_kinds[METADATA_KINDS] = {CHUNK_NOTES, CHUNK_MODULES,
                                                            CHUNK_FUNCTIONS, CHUNK_LABELS};

void metadata_init(struct metadata *metadata, const struct trace_file *file, const char *live_path,
                   uint64_t trace_id, struct naming *naming, ZSTD_CCtx *zstd)
{
    *metadata = (struct metadata){.naming = naming, .zstd = zstd};
    struct buffer program = {0};
    struct buffer arguments = {0};
    struct buffer host = {0};
    struct buffer rank = {0};
    if (settings.job.has_rank)
        text_append(&rank, "%zu", settings.job.rank);
    os_program_path(&program);
    os_arguments(&arguments);
    os_host_name(&host);
    const struct os_process *process = &file->process;
    record_write(&metadata->process, CHUNK_PROCESS,
                 &(struct process_record){
                     process->pid, process->parent_pid, process->start_time, run_id(), trace_id,
                     clock_reason_for_os ? CLOCK_KIND_OS : CLOCK_KIND_TSC, settings.tiny_ns,
                     .records = settings.watch | (settings.value_rules.bytes ? RECORDS_VALUES : 0),
                     .rank_count = settings.job.rank_count, .program = buffer_span(&program),
                     buffer_span(&arguments), buffer_span(&host),
                     span_of_text(clock_reason_for_os ? clock_reason_for_os : CPU_TICKS_REMARK),
                     span_of_text(live_path), buffer_span(&settings.job.name), buffer_span(&rank),
                     buffer_span(&settings.out)});
    buffer_deinit(&rank);
    buffer_deinit(&program);
    buffer_deinit(&arguments);
    buffer_deinit(&host);
}

/* The process record is not compressed, because the runtime of a later run reads it and has no
 * decompressor. */
static void put_records(const struct metadata *metadata, struct chunk_writer *chunks,
                        enum chunk_kind kind, struct span records)
{
    for (struct cursor rest = cursor_over(records); rest.left;) {
        const uint8_t *start = rest.at;
        while (rest.left && rest.at - start < RECORDS_TARGET_BYTES)
            cursor_string(&rest);
        chunk_write(chunks, (uint16_t)kind, (struct span){start, (size_t)(rest.at - start)}, 0,
                    kind == CHUNK_PROCESS ? NULL : metadata->zstd);
    }
}

void metadata_put_buffer(struct metadata *metadata, struct chunk_writer *chunks,
                         enum chunk_kind kind, struct buffer *records)
{
    chunks->out.failed |= records->failed;
    put_records(metadata, chunks, kind, buffer_span(records));
    records->bytes = 0;
}

void metadata_put_record(struct metadata *metadata, struct chunk_writer *chunks,
                         enum chunk_kind kind, const void *record)
{
    record_write(&metadata->scratch, kind, record);
    metadata_put_buffer(metadata, chunks, kind, &metadata->scratch);
}

void metadata_put_start(struct metadata *metadata, struct chunk_writer *chunks)
{
    file_header_write(&chunks->out, FORMAT_VERSION);
    chunks->out.failed |= metadata->process.failed;
    put_records(metadata, chunks, CHUNK_PROCESS, buffer_span(&metadata->process));
}

bool metadata_clock_is_due(const struct metadata *metadata)
{
    return os_monotonic_ns() >= metadata->clock_due_ns;
}

/* Clock chunks come at doubling intervals, up to a limit, so the last one before a crash spans at
 * least half of the run. */
void metadata_put_clock(struct metadata *metadata, struct chunk_writer *chunks)
{
    struct clock_record first = clock_first_point();
    struct clock_record point = clock_calibrate();
    point.untimed = cost_samples_result();
    record_write(&metadata->scratch, CHUNK_CLOCK, &first);
    metadata_put_record(metadata, chunks, CHUNK_CLOCK, &point);
    uint64_t age_ns = point.monotonic_ns - first.monotonic_ns;
    uint64_t limit_ns = CLOCK_POINT_LIMIT_MS * NS_PER_MS;
    metadata->clock_due_ns = point.monotonic_ns + (age_ns < limit_ns ? age_ns : limit_ns);
}

static void keep(struct buffer *kept, struct buffer *records)
{
    buffer_put(kept, records->data, records->bytes);
    kept->failed |= records->failed;
    records->bytes = 0;
}

static void collect(struct metadata *metadata)
{
    messages_take_notes(&metadata->records[METADATA_NOTES]);
    keep(&metadata->records[METADATA_MODULES], &metadata->naming->module_records);
    keep(&metadata->records[METADATA_FUNCTIONS], &metadata->naming->function_records);
    while (metadata->label_count < texts_count(TEXT_LABELS)) {
        const struct text *text = texts_at(TEXT_LABELS, ++metadata->label_count);
        record_write(&metadata->records[METADATA_LABELS], CHUNK_LABELS,
                     &(struct labels_record){metadata->label_count, {text->data, text->bytes}});
    }
}

static void put_kept(const struct metadata *metadata, struct chunk_writer *chunks, size_t kind,
                     size_t from)
{
    const struct buffer *kept = &metadata->records[kind];
    chunks->out.failed |= kept->failed;
    if (kept->bytes > from)
        put_records(metadata, chunks, chunk_kinds[kind],
                    (struct span){kept->data + from, kept->bytes - from});
}

void metadata_put_new(struct metadata *metadata, struct chunk_writer *chunks)
{
    collect(metadata);
    for (size_t kind = 0; kind < METADATA_KINDS; kind++) {
        put_kept(metadata, chunks, kind, metadata->written_bytes[kind]);
        metadata->written_bytes[kind] = metadata->records[kind].bytes;
    }
}

void metadata_put_all(struct metadata *metadata, struct chunk_writer *chunks)
{
    collect(metadata);
    metadata_put_clock(metadata, chunks);
    for (size_t kind = 0; kind < METADATA_KINDS; kind++)
        put_kept(metadata, chunks, kind, 0);
}
