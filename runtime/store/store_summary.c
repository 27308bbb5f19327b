/* The store as a summary. Writing all totals takes too long to do at every flush. So they go to the
 * trace file now and then, as a checkpoint, and the events since the last checkpoint go to the
 * journal. After a crash, the analyzer adds the two together. */
#include "runtime/state/clock.h"
#include "runtime/store/store_modes.h"
#include "runtime/store/thread_list.h"

/* A checkpoint takes longer with more paths, so the journal may then hold more between two. So
 * it may with more busy threads, which fill it faster. The interval between two timed checkpoints
 * grows by CHECKPOINT_SHARE times the duration of the last.
 */
enum {
    JOURNAL_LEAST_BYTES = 256 << 10,
    JOURNAL_BYTES_PER_PATH = 512,
    JOURNAL_MOST_BYTES = 128 << 20,
    CHECKPOINT_MS = 1000,
    CHECKPOINT_SHARE = 50,
};

void store_put_summary(struct store *store, struct chunk_writer *chunks)
{
    summary_put(&store->summary, &store->metadata, chunks);
    metadata_put_all(&store->metadata, chunks);
}

/* The checkpoint names the position at which the journal will restart. If the process dies between
 * writing the checkpoint and that restart, a reader thus counts no event twice. */
static void make_checkpoint(struct store *store, struct open_chunk *chunk)
{
    uint64_t start_ns = os_monotonic_ns();
    struct chunk_writer contents = {.sequence = store->checkpoints.sequence + 1,
                                    .events = store->journaled.events};
    store_put_summary(store, &contents);
    thread_list_put(&store->metadata, chunk, &contents, THREAD_LIST_UNTIL_LAST_EVENT);
    uint64_t wanted_bytes = JOURNAL_LEAST_BYTES +
                            (uint64_t)summary_path_count(&store->summary) * JOURNAL_BYTES_PER_PATH;
    wanted_bytes *= store->borrowers ? store->borrowers : 1;
    store->journal_limit_bytes =
        wanted_bytes < JOURNAL_MOST_BYTES ? wanted_bytes : JOURNAL_MOST_BYTES;
    uint64_t room_bytes = JOURNAL_LEAST_BYTES;
    while (room_bytes < store->journal_limit_bytes)
        room_bytes *= 2;
    store_check_memory(store, !contents.out.failed);
    if (!store->is_broken)
        store_check(store, checkpoint_write(&store->checkpoints, &store->metadata, &contents,
                                            summary_path_count(&store->summary),
                                            journal_restart_position(&store->journal, room_bytes)));
    buffer_deinit(&contents.out);
    if (!store->is_broken)
        store_check(store, journal_restart(&store->journal, room_bytes));
    uint64_t now_ns = os_monotonic_ns();
    store->checkpoint_due_ns =
        now_ns + CHECKPOINT_MS * NS_PER_MS + (now_ns - start_ns) * CHECKPOINT_SHARE;
    store->has_changed = false;
}

void store_begin_summary(struct store *store, struct open_chunk *chunk)
{
    store_check_memory(store, summary_init(&store->summary, store->metadata.naming));
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        thread->writer.has_events_in_file = thread->writer.is_announced;
    store_set_mode(store, LIVE_SUMMARY);
    if (!store->file.is_regular)
        return;
    uint64_t start_bytes = store->start_bytes;
    chunk_write(&store->appended, CHUNK_CHECKPOINT_AREA, (struct span){0}, 0, NULL);
    store_write_out(store);
    store->checkpoints = (struct checkpoint_area){store->file.descriptor, store->start_bytes,
                                                  .sequence = store->appended.sequence};
    store->start_bytes = start_bytes;
    store->start_chunks--;
    if (!store->is_broken)
        make_checkpoint(store, chunk);
}

void store_flush_summary(struct store *store, struct open_chunk *chunk)
{
    struct buffer *out = &store->journaled.out;
    store_put_metadata_and_events(store, chunk, &store->journaled);
    store_check_memory(store, !out->failed);
    store->has_changed |= out->bytes != 0;
    if (!store->is_broken && store->file.is_regular && store->has_changed) {
        if (journal_used_bytes() + out->bytes > store->journal_limit_bytes ||
            os_monotonic_ns() >= store->checkpoint_due_ns)
            make_checkpoint(store, chunk);
        else
            store_check(store, journal_append(&store->journal, buffer_span(out)));
    }
    out->bytes = 0;
}

void store_finish_summary(struct store *store, struct open_chunk *chunk)
{
    store->appended.events = store->journaled.events;
    store->ends_in_checkpoint = store->file.is_regular;
    store->appended.sequence += store->ends_in_checkpoint;
    store_put_summary(store, &store->appended);
    thread_list_put(&store->metadata, chunk, &store->appended, THREAD_LIST_UNTIL_LAST_EVENT);
}
