#include "runtime/store/metadata.h"

#include "runtime/functions/naming.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"
#include "runtime/state/texts.h"

enum { CLOCK_POINT_LIMIT_MS = 10000, RECORDS_TARGET_BYTES = 1 << 20 };

enum { NOTES, MODULES, FUNCTIONS, LABELS, KEPT_KINDS };

static const enum chunk_kind kept_kinds[KEPT_KINDS] = {CHUNK_NOTES, CHUNK_MODULES, CHUNK_FUNCTIONS,
                                                       CHUNK_LABELS};

static struct descriptions {
    ZSTD_CCtx *zstd;
    struct buffer process, scratch, kept[KEPT_KINDS];
    size_t written_bytes[KEPT_KINDS];
    uint32_t labels;
    uint64_t clock_due_ns;
} descriptions;

void metadata_open(const struct trace_file *file, const char *live_path, uint64_t trace_id,
                   ZSTD_CCtx *zstd)
{
    descriptions = (struct descriptions){.zstd = zstd};
    struct buffer program = {0};
    struct buffer arguments = {0};
    struct buffer host = {0};
    struct buffer rank = {0};
    if (settings.has_rank)
        text_append(&rank, "%zu", settings.rank);
    os_program_path(&program);
    os_arguments(&arguments);
    os_host_name(&host);
    const struct os_process *process = &file->process;
    record_write(&descriptions.process, CHUNK_PROCESS,
                 &(struct process_record){
                     process->pid, process->parent_pid, process->start_time, run_id(), trace_id,
                     clock_reason_for_os ? CLOCK_KIND_OS : CLOCK_KIND_TSC, buffer_span(&program),
                     buffer_span(&arguments), buffer_span(&host),
                     span_of_text(clock_reason_for_os ? clock_reason_for_os : CPU_TICKS_REMARK),
                     span_of_text(live_path), buffer_span(&settings.job), buffer_span(&rank)});
    buffer_deinit(&rank);
    buffer_deinit(&program);
    buffer_deinit(&arguments);
    buffer_deinit(&host);
}

/* The next run reads the process record, and has no decompressor. */
static void put_records(struct chunk_writer *writer, enum chunk_kind kind, struct span records)
{
    for (struct cursor rest = cursor_over(records); rest.left;) {
        const uint8_t *start = rest.at;
        while (rest.left && rest.at - start < RECORDS_TARGET_BYTES)
            cursor_string(&rest);
        chunk_write(writer, (uint16_t)kind, (struct span){start, (size_t)(rest.at - start)}, 0,
                    kind == CHUNK_PROCESS ? NULL : descriptions.zstd);
    }
}

void metadata_put_buffer(struct chunk_writer *writer, enum chunk_kind kind, struct buffer *records)
{
    writer->out.failed |= records->failed;
    put_records(writer, kind, buffer_span(records));
    records->bytes = 0;
}

void metadata_put_record(struct chunk_writer *writer, enum chunk_kind kind, const void *record)
{
    record_write(&descriptions.scratch, kind, record);
    metadata_put_buffer(writer, kind, &descriptions.scratch);
}

void metadata_put_start(struct chunk_writer *writer)
{
    file_header_write(&writer->out, FORMAT_VERSION);
    writer->out.failed |= descriptions.process.failed;
    put_records(writer, CHUNK_PROCESS, buffer_span(&descriptions.process));
}

bool metadata_clock_is_due(void)
{
    return os_monotonic_ns() >= descriptions.clock_due_ns;
}

/* Points come at doubling intervals, so the last always spans half of the run. */
void metadata_put_clock(struct chunk_writer *writer)
{
    struct clock_record origin = clock_origin();
    struct clock_record point = clock_calibrate();
    record_write(&descriptions.scratch, CHUNK_CLOCK, &origin);
    metadata_put_record(writer, CHUNK_CLOCK, &point);
    uint64_t age_ns = point.monotonic_ns - origin.monotonic_ns;
    uint64_t limit_ns = CLOCK_POINT_LIMIT_MS * NS_PER_MS;
    descriptions.clock_due_ns = point.monotonic_ns + (age_ns < limit_ns ? age_ns : limit_ns);
}

static void keep(struct buffer *kept, struct buffer *records)
{
    buffer_put(kept, records->data, records->bytes);
    kept->failed |= records->failed;
    records->bytes = 0;
}

static void collect(void)
{
    messages_take_notes(&descriptions.kept[NOTES]);
    keep(&descriptions.kept[MODULES], naming_module_records());
    keep(&descriptions.kept[FUNCTIONS], naming_function_records());
    while (descriptions.labels < texts_count(TEXT_LABELS)) {
        const struct text *text = texts_at(TEXT_LABELS, ++descriptions.labels);
        record_write(&descriptions.kept[LABELS], CHUNK_LABELS,
                     &(struct labels_record){descriptions.labels, {text->data, text->bytes}});
    }
}

static void put_kept(struct chunk_writer *writer, size_t kind, size_t from)
{
    const struct buffer *kept = &descriptions.kept[kind];
    writer->out.failed |= kept->failed;
    if (kept->bytes > from)
        put_records(writer, kept_kinds[kind], (struct span){kept->data + from, kept->bytes - from});
}

void metadata_put_news(struct chunk_writer *writer)
{
    collect();
    for (size_t kind = 0; kind < KEPT_KINDS; kind++) {
        put_kept(writer, kind, descriptions.written_bytes[kind]);
        descriptions.written_bytes[kind] = descriptions.kept[kind].bytes;
    }
}

void metadata_put_all(struct chunk_writer *writer)
{
    collect();
    metadata_put_clock(writer);
    for (size_t kind = 0; kind < KEPT_KINDS; kind++)
        put_kept(writer, kind, 0);
}
