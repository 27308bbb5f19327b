#include "test/support/crashed_trace.h"

#include <string.h>

void crash_put_module(struct crash *crash, size_t index, const struct live_module *module,
                      const char *path)
{
    memcpy(crash->live.modules[index], module, sizeof *module);
    memcpy(crash->live.modules[index] + offsetof(struct live_module, path), path, strlen(path) + 1);
}

void crash_snapshot(struct crash *crash)
{
    struct live_image *live = &crash->live;
    *live = (struct live_image){.header = {LIVE_MAGIC, LIVE_VERSION,
                                           .trace_id = crash->builder->process.trace_id,
                                           .first_thread = offsetof(struct live_image, threads),
                                           .first_module = offsetof(struct live_image, modules)}};
    crash_put_module(crash, 0,
                     &(struct live_module){.start = BUILDER_ADDRESS(0),
                                           .end = BUILDER_ADDRESS(100),
                                           .bias = BUILDER_ADDRESS(0),
                                           .id = 1,
                                           .path_bytes = 8},
                     "/bin/app");
    for (size_t i = 0; i < THREADS; i++) {
        const struct builder_thread *source = crash->builder->threads[i];
        struct live_thread *thread = &live->threads[i];
        memcpy(live->rings[i], source->ring, sizeof live->rings[i]);
        thread->state = (uint64_t)source->cursor << 32 | source->depth * sizeof(struct live_frame);
        thread->ring_buffer =
            live_block((uint64_t)((char *)live->rings[i] - (char *)live), RING_ORDER);
        thread->next = i + 1 < THREADS ? (uint64_t)((char *)(thread + 1) - (char *)live) : 0;
        thread->id = (uint32_t)i + 1;
        thread->os_id = source->record.os_id;
        thread->written = source->stream.position;
        thread->has_wait_kinds = source->stream.has_wait_kinds;
    }
}

struct trace_builder *crash_start(struct crash *crash)
{
    struct trace_builder *builder = builder_create();
    *crash = (struct crash){.builder = builder, .scratch = scratch_create()};
    builder->ring_slots = RING_SLOTS;
    builder_function(builder, "main");
    builder_function(builder, "work");
    return builder;
}

void crash_run(struct crash *crash)
{
    struct trace_builder *builder = crash->builder;
    builder_enter(builder, MAIN);
    for (int i = 0; i < 8; i++) {
        if (i == 6)
            builder_flush(builder);
        builder_call(builder, WORK, 100);
    }
    builder_enter(builder, WORK);
    builder_thread(builder, 2);
    builder_call(builder, WORK, 1500);
    crash_snapshot(crash);
}

void crash_init(struct crash *crash)
{
    crash_start(crash);
    crash_run(crash);
}

void crash_save(struct crash *crash, size_t live_bytes)
{
    crash->trace_path =
        scratch_write(&crash->scratch, "out.trc", buffer_span(&crash->builder->writer.out));
    scratch_write(&crash->scratch, "out.trc.live", (struct span){&crash->live, live_bytes});
}

void crash_deinit(struct crash *crash)
{
    builder_destroy(crash->builder);
    scratch_remove(&crash->scratch);
}

struct profile *crash_load(struct crash *crash)
{
    crash_save(crash, sizeof crash->live);
    struct profile *profile = load_name(crash->trace_path);
    crash_deinit(crash);
    return profile;
}

void crash_put_text(struct crash *crash, size_t index, uint32_t id, uint32_t flags,
                    struct span text)
{
    struct live_image *live = &crash->live;
    struct live_text fixed = {live->header.first_text, id, flags, (uint32_t)text.bytes};
    memcpy(live->texts[index], &fixed, sizeof fixed);
    memcpy(live->texts[index] + offsetof(struct live_text, text), text.data, text.bytes);
    live->header.first_text = (uint64_t)(live->texts[index] - (uint8_t *)live);
}

void crash_put_journal(struct crash *crash, enum live_mode mode, uint64_t tail, struct span chunks)
{
    struct live_image *live = &crash->live;
    cr_assert_leq(chunks.bytes, JOURNAL_BYTES);
    for (size_t i = 0; i < chunks.bytes; i++)
        live->journal[(tail + i) % JOURNAL_BYTES] = ((const uint8_t *)chunks.data)[i];
    live->header.mode = mode;
    live->header.journal.offset = offsetof(struct live_image, journal);
    live->header.journal.bytes = JOURNAL_BYTES;
    live->header.journal.tail = tail;
    live->header.journal.head = tail + chunks.bytes;
}
