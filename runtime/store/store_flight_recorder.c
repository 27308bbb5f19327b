/* The store as a flight recorder, for TRACE_MODE=ring. The latest events stay in the journal, and
 * reach the trace file only at the end. Metadata goes to the file at once, because it must never be
 * dropped. */
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"
#include "runtime/store/store_modes.h"
#include "runtime/store/thread_list.h"

enum {
    COPY_BYTES = 1 << 20,
    /* A flight recorder that has to grow gets room for this many writes. */
    WRITES_AFTER_GROWING = 4,
};

void store_begin_flight_recorder(struct store *store)
{
    store_check(store, journal_restart(&store->journal, settings.flight_recorder_bytes));
    store_check_memory(store, triggers_init(&store->triggers, store->metadata.naming));
    store_set_mode(store, LIVE_FLIGHT_RECORDER);
}

static int append_to_flight_recorder(struct store *store, struct span chunks)
{
    int error = 0;
    if (chunks.bytes > store->journal.capacity_bytes) {
        error = journal_enlarge(&store->journal, chunks.bytes * WRITES_AFTER_GROWING);
        message_post(TO_BOTH,
                     "TRACE_RING_SIZE is too small for this program's threads and stacks, so the "
                     "ring starts over with %zuK",
                     store->journal.capacity_bytes >> 10);
    }
    if (!error)
        error = journal_append(&store->journal, chunks);
    if (!error || !journal_shrink(&store->journal, chunks.bytes))
        return error;
    message_post(TO_BOTH, "the ring stays at %zuK, short of TRACE_RING_SIZE: %s",
                 store->journal.capacity_bytes >> 10, os_error_text(error));
    return journal_append(&store->journal, chunks);
}

/* Each half of the journal gets a thread list, so that the flight recorder always has the stacks of
 * the threads that give no events. */
void store_flush_flight_recorder(struct store *store, struct open_chunk *chunk)
{
    metadata_put_new(&store->metadata, &store->appended);
    store_write_out(store);
    if (open_chunk_is_empty(chunk) && !metadata_clock_is_due(&store->metadata))
        return;
    struct buffer *out = &store->journaled.out;
    metadata_put_clock(&store->metadata, &store->journaled);
    store_put_events(store, chunk, &store->journaled);
    store->bytes_since_thread_list += out->bytes;
    if (store->bytes_since_thread_list > store->journal.capacity_bytes / 2) {
        thread_list_put(&store->metadata, chunk, &store->journaled, THREAD_LIST_UNTIL_LAST_EVENT);
        store->bytes_since_thread_list = out->bytes;
    }
    store_check_memory(store, !out->failed);
    if (!store->is_broken)
        store_check(store, append_to_flight_recorder(store, buffer_span(out)));
    out->bytes = 0;
}

struct excerpt_record store_excerpt(const struct store *store)
{
    const struct live_journal *shared = &live_area_header()->journal;
    struct chunk_header first = {.events_before = store->journaled.events};
    if (store->mode != LIVE_FLIGHT_RECORDER)
        return (struct excerpt_record){0};
    if (shared->tail < shared->head)
        journal_read_header(&store->journal, shared->tail, &first);
    return (struct excerpt_record){.from_ticks = shared->lost_ticks,
                                   .earlier_events = first.events_before};
}

void store_copy_flight_recorder(const struct store *store, struct chunk_writer *chunks,
                                uint64_t *position, uint64_t end)
{
    for (size_t start = chunks->out.bytes;
         *position < end && chunks->out.bytes - start < COPY_BYTES;) {
        struct chunk_header header;
        size_t bytes = journal_read_header(&store->journal, *position, &header)
                           ? CHUNK_HEADER_BYTES + header.stored_bytes
                           : 0;
        uint8_t *room = bytes ? buffer_reserve(&chunks->out, bytes) : NULL;
        if (!room) {
            chunks->out.failed = true;
            *position = end;
            return;
        }
        journal_read(&store->journal, *position, room, bytes);
        chunk_renumber(room, chunks->sequence++);
        chunks->out.bytes += bytes;
        *position += bytes;
    }
}

void store_finish_flight_recorder(struct store *store, struct open_chunk *chunk)
{
    const struct live_journal *shared = &live_area_header()->journal;
    struct excerpt_record excerpt = store_excerpt(store);
    metadata_put_record(&store->metadata, &store->appended, CHUNK_EXCERPT, &excerpt);
    for (uint64_t position = shared->tail; position < shared->head && !store->is_broken;) {
        store_copy_flight_recorder(store, &store->appended, &position, shared->head);
        store_write_out(store);
    }
    store->appended.events = store->journaled.events;
    thread_list_put(&store->metadata, chunk, &store->appended, THREAD_LIST_UNTIL_LAST_EVENT);
}
