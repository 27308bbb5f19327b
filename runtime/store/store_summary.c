/* The store of a summary: checkpoints in the file, and between two a journal in the live file. */
#include "runtime/state/clock.h"
#include "runtime/store/journal.h"
#include "runtime/store/metadata.h"
#include "runtime/store/store_modes.h"
#include "runtime/store/summary.h"
#include "runtime/store/thread_list.h"

/* A checkpoint takes longer with more paths, so there is then more in the journal between two. */
enum {
    JOURNAL_LEAST_BYTES = 256 << 10,
    JOURNAL_BYTES_PER_PATH = 512,
    JOURNAL_MOST_BYTES = 128 << 20,
    CHECKPOINT_MS = 1000,
    CHECKPOINT_SHARE = 50,
};

void store_put_summary(struct chunk_writer *writer)
{
    summary_put(writer);
    metadata_put_all(writer);
}

/* The checkpoint names the journal's next start, so it is right also if the process dies between
 * the two steps. */
static void make_checkpoint(void)
{
    uint64_t start_ns = os_monotonic_ns();
    struct chunk_writer contents = {.sequence = store.area.sequence + 1,
                                    .events = store.journaled.events};
    store_put_summary(&contents);
    thread_list_put(store.encoder, &contents, THREAD_LIST_ALL);
    uint64_t wanted_bytes =
        JOURNAL_LEAST_BYTES + (uint64_t)summary_path_count() * JOURNAL_BYTES_PER_PATH;
    store.journal_limit_bytes =
        wanted_bytes < JOURNAL_MOST_BYTES ? wanted_bytes : JOURNAL_MOST_BYTES;
    uint64_t room_bytes = JOURNAL_LEAST_BYTES;
    while (room_bytes < store.journal_limit_bytes)
        room_bytes *= 2;
    store_check_memory(!contents.out.failed);
    if (!store.is_broken)
        store_check(checkpoint_write(&store.area, &contents, summary_path_count(),
                                     journal_restart_position(room_bytes)));
    buffer_deinit(&contents.out);
    if (!store.is_broken)
        store_check(journal_restart(room_bytes));
    uint64_t now_ns = os_monotonic_ns();
    store.checkpoint_due_ns =
        now_ns + CHECKPOINT_MS * NS_PER_MS + (now_ns - start_ns) * CHECKPOINT_SHARE;
    store.has_news = false;
}

void store_begin_summary(void)
{
    store_check_memory(summary_open());
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        thread->writer.has_events_in_file = thread->writer.is_announced;
    store_set_mode(LIVE_SUMMARY);
    if (!store.file.is_regular)
        return;
    uint64_t start_bytes = store.start_bytes;
    chunk_write(&store.appended, CHUNK_CHECKPOINT_AREA, (struct span){0}, 0, NULL);
    store_write_out();
    store.area = (struct checkpoint_area){store.file.descriptor, store.start_bytes,
                                          .sequence = store.appended.sequence};
    store.start_bytes = start_bytes;
    store.start_chunks--;
    if (!store.is_broken)
        make_checkpoint();
}

void store_flush_summary(void)
{
    struct buffer *out = &store.journaled.out;
    store_put_all_news(&store.journaled);
    store_check_memory(!out->failed);
    store.has_news |= out->bytes != 0;
    if (!store.is_broken && store.file.is_regular && store.has_news) {
        if (journal_used_bytes() + out->bytes > store.journal_limit_bytes ||
            os_monotonic_ns() >= store.checkpoint_due_ns)
            make_checkpoint();
        else
            store_check(journal_append(buffer_span(out)));
    }
    out->bytes = 0;
}

void store_finish_summary(uint64_t end_ticks)
{
    store_check_memory(summary_end_calls(end_ticks));
    store.appended.events = store.journaled.events;
    store.ends_in_checkpoint = store.file.is_regular;
    store.appended.sequence += store.ends_in_checkpoint;
    store_put_summary(&store.appended);
    thread_list_put(store.encoder, &store.appended, THREAD_LIST_ALL);
}
