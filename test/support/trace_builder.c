#include "test/support/trace_builder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/format/slot.h"

static void require(bool condition, const char *what)
{
    if (!condition) {
        (void)fprintf(stderr, "trace builder: cannot %s\n", what);
        abort();
    }
}

static uint32_t function_at(void *context, uint64_t address)
{
    (void)context;
    return (uint32_t)((address - BUILDER_ADDRESS(0)) / 16);
}

struct trace_builder *builder_create(void)
{
    static uint64_t created;
    struct trace_builder *builder = calloc(1, sizeof *builder);
    require(builder, "allocate");
    created++;
    builder->process = (struct process_record){
        .pid = 1000 + created,
        .parent_pid = 1,
        .run_id = created,
        .trace_id = created,
        .program = span_of_text("/bin/app"),
        .arguments = span_of_text("app"),
        .host = span_of_text("host"),
    };
    builder->ticks_per_us = 1000;
    builder->start_wall_ns = BUILDER_START_WALL_NS;
    builder->ring_slots = 1024;
    builder->encoder = encoder_create(function_at, NULL);
    require(builder->encoder, "allocate");
    builder_module(builder, "/bin/app", "app-build");
    builder_thread(builder, 1)->record.name = span_of_text("main");
    return builder;
}

void builder_destroy(struct trace_builder *builder)
{
    if (builder->path[0])
        unlink(builder->path);
    for (uint32_t i = 0; i < builder->thread_count; i++) {
        encoder_stream_deinit(&builder->threads[i]->stream);
        free(builder->threads[i]->ring);
        free(builder->threads[i]);
    }
    free((void *)builder->threads);
    encoder_destroy(builder->encoder);
    buffer_deinit(&builder->writer.out);
    buffer_deinit(&builder->modules);
    buffer_deinit(&builder->functions);
    buffer_deinit(&builder->labels);
    free(builder);
}

uint32_t builder_module(struct trace_builder *builder, const char *path, const char *build_id)
{
    struct module_record record = {++builder->module_count, .path = span_of_text(path),
                                   span_of_text(build_id)};
    record_write(&builder->modules, CHUNK_MODULES, &record);
    return builder->module_count;
}

uint32_t builder_function_record(struct trace_builder *builder, struct function_record record)
{
    if (record.id == 0)
        record.id = builder->function_count + 1;
    if (record.id > builder->function_count)
        builder->function_count = (uint32_t)record.id;
    record_write(&builder->functions, CHUNK_FUNCTIONS, &record);
    return (uint32_t)record.id;
}

uint32_t builder_function(struct trace_builder *builder, const char *symbol)
{
    uint64_t offset = 16 * ((uint64_t)builder->function_count + 1);
    return builder_function_record(
        builder,
        (struct function_record){.module = 1, .offset = offset, .symbol = span_of_text(symbol)});
}

uint32_t builder_zone(struct trace_builder *builder, const char *name)
{
    return builder_function_record(
        builder, (struct function_record){.flags = FUNCTION_ZONE, .symbol = span_of_text(name)});
}

uint32_t builder_labels(struct trace_builder *builder, const char *const *pairs)
{
    struct buffer joined = {0};
    for (; *pairs; pairs++)
        buffer_put(&joined, *pairs, strlen(*pairs) + 1);
    record_write(&builder->labels, CHUNK_LABELS,
                 &(struct labels_record){++builder->labels_count, buffer_span(&joined)});
    buffer_deinit(&joined);
    return builder->labels_count;
}

struct builder_thread *builder_thread(struct trace_builder *builder, uint32_t id)
{
    while (builder->thread_count < id) {
        uint32_t next = builder->thread_count + 1;
        if ((next & (next - 1)) == 0)
            builder->threads = realloc((void *)builder->threads, 2 * (size_t)next * sizeof(void *));
        struct builder_thread *thread = calloc(1, sizeof *thread);
        require(builder->threads && thread, "allocate");
        thread->record = (struct thread_record){.id = next, .os_id = 1000 + (uint64_t)next};
        thread->stream.thread = next;
        thread->ticks = BUILDER_START_TICKS;
        builder->threads[builder->thread_count++] = thread;
    }
    builder->current = builder->threads[id - 1];
    return builder->current;
}

static void put_chunk(struct trace_builder *builder, enum chunk_kind kind, struct buffer *payload)
{
    if (payload->bytes)
        chunk_write(&builder->writer, (uint16_t)kind, buffer_span(payload), 0,
                    encoder_zstd(builder->encoder));
    require(!payload->failed && !builder->writer.out.failed, "write a chunk");
    buffer_deinit(payload);
}

static void put_record(struct trace_builder *builder, enum chunk_kind kind, const void *record)
{
    struct buffer payload = {0};
    record_write(&payload, kind, record);
    put_chunk(builder, kind, &payload);
}

static void put_clock(struct trace_builder *builder, uint64_t elapsed_us)
{
    struct buffer payload = {0};
    for (uint64_t us = 0; us <= elapsed_us; us += elapsed_us) {
        struct clock_record point = {BUILDER_START_TICKS + us * builder->ticks_per_us,
                                     5000 + us * 1000,
                                     builder->start_wall_ns + us * 1000,
                                     {0}};
        record_write(&payload, CHUNK_CLOCK, &point);
    }
    put_chunk(builder, CHUNK_CLOCK, &payload);
}

static void put_pending_records(struct trace_builder *builder)
{
    if (builder->writer.sequence == 0) {
        file_header_write(&builder->writer.out, FORMAT_VERSION);
        put_record(builder, CHUNK_PROCESS, &builder->process);
        put_clock(builder, 1);
    }
    put_chunk(builder, CHUNK_MODULES, &builder->modules);
    put_chunk(builder, CHUNK_FUNCTIONS, &builder->functions);
    put_chunk(builder, CHUNK_LABELS, &builder->labels);
}

static void put_events(struct trace_builder *builder)
{
    put_pending_records(builder);
    struct span spans = encoder_spans(builder->encoder);
    if (spans.bytes && !builder->omits_spans)
        chunk_write(&builder->writer, CHUNK_SPANS, spans, 0, NULL);
    require(encoder_finish_chunk(builder->encoder, builder->costs, &builder->writer) == ENCODER_OK,
            "finish a chunk");
}

static void drain(struct trace_builder *builder, struct builder_thread *thread)
{
    while (thread->stream.position != thread->cursor) {
        require(encoder_add_run(builder->encoder, &thread->stream, thread->ring,
                                builder->ring_slots, thread->cursor) == ENCODER_OK,
                "encode these events");
        if (encoder_is_full(builder->encoder))
            put_events(builder);
    }
}

static void put_slot(struct trace_builder *builder, uint64_t slot)
{
    struct builder_thread *thread = builder->current;
    if (!thread->ring)
        thread->ring = calloc(builder->ring_slots, sizeof *thread->ring);
    require(thread->ring, "allocate");
    if (thread->cursor - thread->stream.position == builder->ring_slots)
        drain(builder, thread);
    thread->ring[thread->cursor++ % builder->ring_slots] = slot;
    uint16_t low = (uint16_t)slot;
    uint64_t value = slot >> SLOT_VALUE_SHIFT;
    if (low == slot_untimed(SLOT_SWITCH, 0))
        thread->depth = 0;
    else if (low == slot_untimed(SLOT_RESUME, 0) || low == slot_untimed(SLOT_RESUME_UNTIMED, 0))
        thread->depth++;
    else if (low <= slot_untimed(SLOT_CALL, 0) && value != SLOT_MARK)
        thread->depth += value == SLOT_EXIT ? UINT32_MAX : 1;
}

static void put_timed(struct trace_builder *builder, uint64_t value)
{
    struct builder_thread *thread = builder->current;
    if (thread->ticks >> EPOCH_SHIFT != thread->epoch) {
        thread->epoch = thread->ticks >> EPOCH_SHIFT;
        put_slot(builder, slot_untimed(SLOT_EPOCH, thread->epoch));
    }
    put_slot(builder, slot_timed(value, thread->ticks));
}

void builder_enter(struct trace_builder *builder, uint32_t function)
{
    put_timed(builder, BUILDER_ADDRESS(function));
}

void builder_exit(struct trace_builder *builder)
{
    put_timed(builder, SLOT_EXIT);
}

void builder_enter_untimed(struct trace_builder *builder, uint32_t function)
{
    put_slot(builder, slot_untimed(SLOT_CALL, BUILDER_ADDRESS(function)));
}

void builder_exit_untimed(struct trace_builder *builder)
{
    put_slot(builder, slot_untimed(SLOT_CALL, SLOT_EXIT));
}

void builder_values(struct trace_builder *builder, enum value_event_kind kind, uint32_t function,
                    const uint64_t *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        put_slot(builder, slot_untimed(SLOT_WORD, words[i]));
        if (words[i] >> SLOT_VALUE_BITS)
            put_slot(builder, slot_untimed(SLOT_WORD_TOP, words[i] >> SLOT_VALUE_BITS));
    }
    put_slot(builder, slot_of_values(kind, function ? BUILDER_ADDRESS(function) : 0, count));
}

void builder_call(struct trace_builder *builder, uint32_t function, uint64_t ticks)
{
    builder_enter(builder, function);
    builder_spend(builder, ticks);
    builder_exit(builder);
}

void builder_spend(struct trace_builder *builder, uint64_t ticks)
{
    builder->current->ticks += ticks;
}

void builder_stall(struct trace_builder *builder, uint64_t ticks)
{
    put_slot(builder, slot_untimed(SLOT_STALL, ticks));
    builder_spend(builder, ticks);
}

void builder_wait(struct trace_builder *builder, uint64_t ticks)
{
    put_slot(builder, slot_untimed(SLOT_WAIT, ticks));
    builder_spend(builder, ticks);
}

void builder_wait_as(struct trace_builder *builder, uint64_t ticks, enum wait_kind kind)
{
    builder->current->stream.has_wait_kinds = true;
    put_slot(builder, slot_wait(ticks, kind));
    builder_spend(builder, ticks);
}

void builder_mark(struct trace_builder *builder)
{
    put_timed(builder, SLOT_MARK);
}

void builder_fence(struct trace_builder *builder, uint64_t ticks)
{
    put_slot(builder, slot_untimed(SLOT_FENCE, ticks));
}

void builder_switch(struct trace_builder *builder, uint64_t stack_id)
{
    builder_mark(builder);
    put_slot(builder, slot_untimed(SLOT_SWITCH, stack_id));
}

void builder_resume(struct trace_builder *builder, uint32_t function, bool untimed)
{
    put_slot(builder,
             slot_untimed(untimed ? SLOT_RESUME_UNTIMED : SLOT_RESUME, BUILDER_ADDRESS(function)));
}

void builder_use_labels(struct trace_builder *builder, uint32_t labels)
{
    builder_mark(builder);
    put_slot(builder, slot_untimed(SLOT_LABELS, labels));
}

void builder_suspend(struct trace_builder *builder)
{
    builder_mark(builder);
    put_slot(builder, slot_untimed(SLOT_SUSPEND, 0));
}

void builder_gap(struct trace_builder *builder, uint64_t events)
{
    put_slot(builder, slot_untimed(SLOT_GAP, events));
}

void builder_record(struct trace_builder *builder, enum chunk_kind kind, const void *record)
{
    put_pending_records(builder);
    put_record(builder, kind, record);
}

void builder_flush(struct trace_builder *builder)
{
    struct buffer threads = {0};
    for (uint32_t i = 0; i < builder->thread_count; i++) {
        drain(builder, builder->threads[i]);
        record_write(&threads, CHUNK_THREADS, &builder->threads[i]->record);
    }
    put_events(builder);
    put_chunk(builder, CHUNK_THREADS, &threads);
}

void builder_empty_run(struct trace_builder *builder, uint32_t thread)
{
    require(encoder_add_idle(builder->encoder, &builder->threads[thread - 1]->stream,
                             (struct idle_stretch){0}) == ENCODER_OK,
            "encode a run");
    put_events(builder);
}

struct buffer builder_cut(struct trace_builder *builder, size_t offset)
{
    struct buffer *out = &builder->writer.out;
    struct buffer chunks = {0};
    struct chunk_header first;
    require(offset < out->bytes && chunk_header_read(out->data + offset, &first), "cut there");
    buffer_put(&chunks, out->data + offset, out->bytes - offset);
    out->bytes = offset;
    builder->writer.sequence = first.sequence;
    return chunks;
}

void builder_checkpoint(struct trace_builder *builder, uint64_t generation,
                        uint64_t journal_position, struct span chunks)
{
    put_record(builder, CHUNK_CHECKPOINT,
               &(struct checkpoint_record){generation, chunks.bytes, chunk_hash(chunks),
                                           journal_position});
    buffer_put(&builder->writer.out, chunks.data, chunks.bytes);
}

void builder_note(struct trace_builder *builder, const char *text)
{
    builder_record(builder, CHUNK_NOTES, &(struct note_record){span_of_text(text)});
}

void builder_end(struct trace_builder *builder)
{
    builder_flush(builder);
    struct end_record end = {BUILDER_START_TICKS};
    for (uint32_t i = 0; i < builder->thread_count; i++)
        if (builder->threads[i]->ticks > end.ticks)
            end.ticks = builder->threads[i]->ticks;
    uint64_t elapsed_us = (end.ticks - BUILDER_START_TICKS) / builder->ticks_per_us;
    put_clock(builder, elapsed_us ? elapsed_us : 1);
    put_record(builder, CHUNK_END, &end);
}

/* It does not empty the file first, after which ext4 would write it to the disk at once. */
void builder_write_file(const char *path, struct span contents)
{
    FILE *file = fdopen(open(path, O_WRONLY | O_CREAT, 0666), "wb");
    require(file, "create a file");
    require(contents.bytes == 0 || fwrite(contents.data, contents.bytes, 1, file) == 1,
            "write a file");
    require(ftruncate(fileno(file), (off_t)contents.bytes) == 0 && fclose(file) == 0,
            "write a file");
}

const char *builder_save(struct trace_builder *builder)
{
    if (!builder->path[0]) {
        const char *directory = getenv("TMPDIR");
        (void)snprintf(builder->path, sizeof builder->path, "%s/built-XXXXXX.trc",
                       directory && *directory ? directory : "/tmp");
        int descriptor = mkstemps(builder->path, 4);
        require(descriptor >= 0, "create a temporary file");
        close(descriptor);
    }
    builder_write_file(builder->path, buffer_span(&builder->writer.out));
    return builder->path;
}
