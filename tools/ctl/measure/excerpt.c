#include "tools/ctl/measure/excerpt.h"

#include <stdlib.h>
#include <unistd.h>

#include "tools/analysis/merge/load.h"
#include "tools/platform/system.h"

/* The latest chunks of a thread. They are kept however old they are, because the thread may still
 * be in a call that began long ago. */
struct kept_thread {
    uint64_t id;
    struct file_extent record, spans, events;
    bool has_ended;
};

void excerpt_init(struct excerpt *excerpt, struct target *target)
{
    *excerpt = (struct excerpt){.target = target,
                                .recent_offset = FILE_HEADER_BYTES,
                                .threads = KEYED_TABLE_OF(struct kept_thread)};
}

void excerpt_deinit(struct excerpt *excerpt)
{
    buffer_deinit(&excerpt->names);
    keyed_table_deinit(&excerpt->threads);
    decoder_deinit(&excerpt->decoder);
    buffer_deinit(&excerpt->scratch);
}

static int trace_of(const struct excerpt *excerpt)
{
    return excerpt->target->trace.scanner.descriptor;
}

uint64_t excerpt_trace_bytes(const struct excerpt *excerpt)
{
    struct stat status;
    return fstat(trace_of(excerpt), &status) == 0 ? (uint64_t)status.st_size : 0;
}

struct located_chunk {
    struct chunk_header header;
    struct file_extent extent;
};

/* Returns false unless the whole chunk lies before `end`. */
static bool locate_chunk(const struct excerpt *excerpt, uint64_t offset, uint64_t end,
                         struct located_chunk *chunk)
{
    uint8_t bytes[CHUNK_HEADER_BYTES];
    if (pread(trace_of(excerpt), bytes, sizeof bytes, (off_t)offset) != sizeof bytes ||
        !chunk_header_read(bytes, &chunk->header))
        return false;
    chunk->extent = (struct file_extent){offset, sizeof bytes + chunk->header.stored_bytes};
    return offset + chunk->extent.bytes <= end;
}

/* Returns an empty cursor if the chunk cannot be read. */
static struct cursor records_of(struct excerpt *excerpt, const struct located_chunk *chunk)
{
    size_t bytes = chunk->header.stored_bytes;
    void *room = buffer_reserve(&excerpt->scratch, bytes + 1);
    struct span payload = {room, bytes};
    bool is_sound = room &&
                    pread(trace_of(excerpt), room, bytes,
                          (off_t)chunk->extent.offset + CHUNK_HEADER_BYTES) == (ssize_t)bytes &&
                    chunk_payload_is_sound(&chunk->header, room) &&
                    decoder_unpack(&excerpt->decoder, &chunk->header, &payload) == DECODER_OK;
    return cursor_over(is_sound ? payload : (struct span){0});
}

static struct kept_thread *thread_with(struct excerpt *excerpt, uint64_t id)
{
    struct kept_thread *thread = keyed_table_put(&excerpt->threads, KEY_OF_ID(id));
    excerpt->scratch.failed |= !thread;
    if (thread)
        thread->id = id;
    return thread;
}

static void note_runs(struct excerpt *excerpt, const struct located_chunk *spans,
                      struct file_extent events)
{
    struct cursor records = records_of(excerpt, spans);
    for (struct span_record record; record_read(&records, CHUNK_SPANS, &record);) {
        struct kept_thread *thread = thread_with(excerpt, record.thread);
        if (thread) {
            thread->spans = spans->extent;
            thread->events = events;
        }
    }
}

static void note_threads(struct excerpt *excerpt, const struct located_chunk *chunk)
{
    struct cursor records = records_of(excerpt, chunk);
    for (struct thread_record record; record_read(&records, CHUNK_THREADS, &record);) {
        struct kept_thread *thread = thread_with(excerpt, record.id);
        if (thread) {
            thread->record = chunk->extent;
            thread->has_ended = record.flags & THREAD_ENDED;
        }
    }
}

/* Every chunk of clock records repeats the first record, so the loader needs only the latest
 * chunk. */
static void note_clock(struct excerpt *excerpt, const struct located_chunk *chunk)
{
    excerpt->clock = chunk->extent;
    if (excerpt->start_monotonic_ns)
        return;
    struct cursor records = records_of(excerpt, chunk);
    struct clock_record first;
    if (record_read(&records, CHUNK_CLOCK, &first))
        excerpt->start_monotonic_ns = first.monotonic_ns;
}

static void forget_ended_threads(struct excerpt *excerpt)
{
    struct keyed_table all = excerpt->threads;
    excerpt->threads = KEYED_TABLE_OF(struct kept_thread);
    for (size_t i = 0; i < all.count; i++) {
        const struct kept_thread *thread = keyed_table_item(&all, i);
        struct kept_thread *kept = thread->has_ended ? NULL : thread_with(excerpt, thread->id);
        if (kept)
            *kept = *thread;
    }
    keyed_table_deinit(&all);
}

bool excerpt_skip(struct excerpt *excerpt, uint64_t trace_bytes)
{
    enum { FEW_THREADS = 4096 };
    size_t crowded_count = 2 * excerpt->threads.count + FEW_THREADS;
    struct located_chunk chunk, events;
    while (locate_chunk(excerpt, excerpt->recent_offset, trace_bytes, &chunk) &&
           chunk.header.kind != CHUNK_CHECKPOINT_AREA) {
        uint64_t next_offset = chunk.extent.offset + chunk.extent.bytes;
        if (chunk.header.kind == CHUNK_SPANS) {
            if (!locate_chunk(excerpt, next_offset, trace_bytes, &events))
                break;
            note_runs(excerpt, &chunk, events.extent);
            next_offset += events.extent.bytes;
        } else if (chunk.header.kind == CHUNK_THREADS) {
            note_threads(excerpt, &chunk);
        } else if (chunk.header.kind == CHUNK_CLOCK) {
            note_clock(excerpt, &chunk);
        } else if (chunk.header.kind != CHUNK_PROCESS && chunk.header.kind != CHUNK_EVENTS) {
            buffer_put(&excerpt->names, &chunk.extent, sizeof chunk.extent);
        }
        excerpt->recent_offset = next_offset;
        if (excerpt->threads.count > crowded_count) {
            forget_ended_threads(excerpt);
            crowded_count = 2 * excerpt->threads.count + FEW_THREADS;
        }
    }
    forget_ended_threads(excerpt);
    return !(excerpt->names.failed || excerpt->scratch.failed) ||
           target_fail(excerpt->target, "cannot be followed: out of memory");
}

static int compare_extents(const void *left, const void *right)
{
    const struct file_extent *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Lists the extents to read, sorted by offset. An extent may occur more than once. */
static void list_kept(const struct excerpt *excerpt, struct file_extent recent, struct buffer *list)
{
    buffer_put(list, &recent, sizeof recent);
    buffer_put(list, &excerpt->clock, sizeof excerpt->clock);
    buffer_put(list, excerpt->names.data, excerpt->names.bytes);
    for (size_t i = 0; i < excerpt->threads.count; i++) {
        const struct kept_thread *thread = keyed_table_item(&excerpt->threads, i);
        const struct file_extent extents[] = {thread->record, thread->spans, thread->events};
        buffer_put(list, extents, sizeof extents);
    }
    if (!list->failed)
        qsort(list->data, list->bytes / sizeof recent, sizeof recent, compare_extents);
}

/* The trace and the live file are named by their descriptors, because their own paths may not lead
 * to them from here: the process may be in a container, or the files may have been renamed. */
struct profile *excerpt_load(struct excerpt *excerpt, const struct profile_selection *selection)
{
    struct target *target = excerpt->target;
    uint64_t trace_bytes = excerpt_trace_bytes(excerpt);
    if (trace_bytes < excerpt->recent_offset) {
        target_fail(target, "has a trace that was cut short");
        return NULL;
    }
    struct buffer kept = {0};
    list_kept(excerpt,
              (struct file_extent){excerpt->recent_offset, trace_bytes - excerpt->recent_offset},
              &kept);
    struct descriptor_name trace = system_name_of(trace_of(excerpt));
    struct descriptor_name live = system_name_of(target->live.descriptor);
    struct profile_excerpt chunks = {(const void *)kept.data, kept.bytes / sizeof *chunks.extents,
                                     live.text};
    struct profile_options options = {.excerpt = &chunks, .selection = *selection};
    struct profile_error failure = {.message = "out of memory"};
    struct profile *profile =
        kept.failed ? NULL : profile_load(&(const char *){trace.text}, 1, &options, &failure);
    buffer_deinit(&kept);
    if (!profile) {
        target_fail(target, "has a trace that cannot be read: %s", failure.message);
        return NULL;
    }
    profile->warning_count = 0;
    profile->processes[0].file = target->trace_path;
    return profile;
}
