/* The store of a ring: the latest chunks stay in the journal, and reach the file at the end. */
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"
#include "runtime/store/journal.h"
#include "runtime/store/metadata.h"
#include "runtime/store/store_modes.h"
#include "runtime/store/thread_list.h"
#include "runtime/store/triggers.h"

enum {
    COPY_BYTES = 1 << 20,
    /* A ring that has to grow gets room for this many writes. */
    RING_WRITES = 4,
};

void store_begin_flight_recorder(void)
{
    store_check(journal_restart(settings.flight_recorder_bytes));
    store_check_memory(triggers_open());
    store_set_mode(LIVE_FLIGHT_RECORDER);
}

static int append_to_flight_recorder(struct span chunks)
{
    int error = 0;
    if (chunks.bytes > journal_capacity_bytes()) {
        error = journal_enlarge(chunks.bytes * RING_WRITES);
        message_post(TO_BOTH,
                     "TRACE_RING_SIZE is too small for this program's threads and stacks, so the "
                     "ring starts over with %zuK",
                     journal_capacity_bytes() >> 10);
    }
    if (!error)
        error = journal_append(chunks);
    if (!error || !journal_shrink(chunks.bytes))
        return error;
    message_post(TO_BOTH, "the ring stays at %zuK, short of TRACE_RING_SIZE: %s",
                 journal_capacity_bytes() >> 10, os_error_text(error));
    return journal_append(chunks);
}

/* Each half of a ring lists all threads, so that it has the stacks of those that give no events. */
void store_flush_flight_recorder(void)
{
    metadata_put_news(&store.appended);
    store_write_out();
    if (!encoder_spans(store.encoder).bytes && !store.thread_records.bytes &&
        !metadata_clock_is_due())
        return;
    struct buffer *out = &store.journaled.out;
    metadata_put_clock(&store.journaled);
    store_put_open_events(&store.journaled);
    store.bytes_since_thread_list += out->bytes;
    if (store.bytes_since_thread_list > journal_capacity_bytes() / 2) {
        thread_list_put(store.encoder, &store.journaled, THREAD_LIST_ALL);
        store.bytes_since_thread_list = out->bytes;
    }
    store_check_memory(!out->failed);
    if (!store.is_broken)
        store_check(append_to_flight_recorder(buffer_span(out)));
    out->bytes = 0;
}

static bool read_ring_header(uint64_t position, struct chunk_header *header)
{
    uint8_t start[CHUNK_HEADER_BYTES];
    journal_read(position, start, sizeof start);
    return chunk_header_read(start, header);
}

struct excerpt_record store_excerpt(void)
{
    const struct live_journal *journal = &live_area_header()->journal;
    struct chunk_header first = {.events_before = store.journaled.events};
    if (store.mode != LIVE_FLIGHT_RECORDER)
        return (struct excerpt_record){0};
    if (journal->tail < journal->head)
        read_ring_header(journal->tail, &first);
    return (struct excerpt_record){.from_ticks = journal->lost_ticks,
                                   .earlier_events = first.events_before};
}

void store_copy_flight_recorder(struct chunk_writer *writer, uint64_t *position, uint64_t end)
{
    for (size_t start = writer->out.bytes;
         *position < end && writer->out.bytes - start < COPY_BYTES;) {
        struct chunk_header header;
        size_t bytes =
            read_ring_header(*position, &header) ? CHUNK_HEADER_BYTES + header.stored_bytes : 0;
        uint8_t *room = bytes ? buffer_reserve(&writer->out, bytes) : NULL;
        if (!room) {
            writer->out.failed = true;
            *position = end;
            return;
        }
        journal_read(*position, room, bytes);
        chunk_renumber(room, writer->sequence++);
        writer->out.bytes += bytes;
        *position += bytes;
    }
}

void store_finish_flight_recorder(void)
{
    const struct live_journal *journal = &live_area_header()->journal;
    struct excerpt_record excerpt = store_excerpt();
    metadata_put_record(&store.appended, CHUNK_EXCERPT, &excerpt);
    for (uint64_t position = journal->tail; position < journal->head && !store.is_broken;) {
        store_copy_flight_recorder(&store.appended, &position, journal->head);
        store_write_out();
    }
    store.appended.events = store.journaled.events;
    thread_list_put(store.encoder, &store.appended, THREAD_LIST_ALL);
}
