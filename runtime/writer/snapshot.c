#include "runtime/writer/snapshot.h"

#include "runtime/platform/text.h"
#include "runtime/state/clock.h"
#include "runtime/state/heap.h"
#include "runtime/state/messages.h"
#include "runtime/store/thread_list.h"
#include "runtime/writer/drain.h"
#include "runtime/writer/sweep.h"

/* A snapshot is copied in pieces, and threads are drained between two pieces. In a flight recorder
 * that happens only while the journal has SAFE_ROOM_BYTES left before it would overwrite what is
 * still to be copied. */
enum { PIECE_BYTES = 1 << 20, SAFE_ROOM_BYTES = 4 << 20 };

/* Only so many triggered snapshots get a note in the trace, because notes stay in memory for good
 * and every later snapshot repeats them. */
enum { NOTED_SNAPSHOTS = 100 };

struct snapshot {
    int file, error;
    bool serves_threads; /* false on a second try, which nothing may overtake */
    bool was_overtaken;  /* the flight recorder dropped chunks that were still to be copied */
    struct chunk_writer chunks;
};

static void write_out(struct snapshot *snapshot)
{
    struct buffer *out = &snapshot->chunks.out;
    if (!snapshot->error)
        snapshot->error = out->failed || heap_has_failed()
                              ? OS_ERROR_NO_MEMORY
                              : os_write(snapshot->file, buffer_span(out));
    out->bytes = 0;
}

static void copy_start(struct writer *writer, struct snapshot *snapshot, uint64_t bytes)
{
    struct buffer *out = &snapshot->chunks.out;
    for (uint64_t done = 0; done < bytes && !snapshot->error; done += PIECE_BYTES) {
        size_t piece = bytes - done < PIECE_BYTES ? (size_t)(bytes - done) : PIECE_BYTES;
        void *room = buffer_reserve(out, piece);
        snapshot->error = room ? os_read_at(writer->store.file.descriptor, done, room, piece) : 0;
        out->bytes = room ? piece : 0;
        write_out(snapshot);
        drain_queued(writer);
    }
}

static void copy_flight_recorder(struct writer *writer, struct snapshot *snapshot)
{
    const struct live_journal *journal = &live_area_header()->journal;
    for (uint64_t position = journal->tail, end = journal->head;
         position < end && !snapshot->error;) {
        store_copy_flight_recorder(&writer->store, &snapshot->chunks, &position, end);
        write_out(snapshot);
        if (snapshot->serves_threads && position < end &&
            journal->head - position + SAFE_ROOM_BYTES < writer->store.journal.capacity_bytes)
            drain_queued(writer);
        snapshot->was_overtaken = journal->tail > position;
        if (snapshot->was_overtaken)
            return;
    }
}

/* The snapshot's last chunks are put together first, because recording goes on while the rest is
 * copied. */
static void write_all(struct writer *writer, struct snapshot *snapshot, const char *reason)
{
    struct store *store = &writer->store;
    struct chunk_writer *chunks = &snapshot->chunks;
    struct chunk_writer end = {.events = store->mode == LIVE_EVENTS ? store->appended.events
                                                                    : store->journaled.events};
    if (store->mode == LIVE_SUMMARY)
        store_put_summary(store, &end);
    metadata_put_clock(&store->metadata, &end);
    thread_list_put(&store->metadata, &writer->chunk, &end, THREAD_LIST_UNTIL_NOW);
    metadata_put_record(&store->metadata, &end, CHUNK_END, &(struct end_record){clock_ticks()});
    struct excerpt_record excerpt = store_excerpt(store);
    excerpt.flags = EXCERPT_OF_RUNNING;
    excerpt.reason = span_of_text(reason);

    bool is_flight_recorder = store->mode == LIVE_FLIGHT_RECORDER;
    if (store->start_has_events) {
        chunks->sequence = store->start_chunks;
        chunks->events = store->appended.events;
        copy_start(writer, snapshot, store->start_bytes);
    } else {
        metadata_put_start(&store->metadata, chunks);
        if (store->mode != LIVE_SUMMARY)
            metadata_put_all(&store->metadata, chunks);
    }
    metadata_put_record(&store->metadata, chunks, CHUNK_EXCERPT, &excerpt);
    if (is_flight_recorder)
        copy_flight_recorder(writer, snapshot);
    struct chunk_header header;
    for (size_t at = 0; at < end.out.bytes && chunk_header_read(end.out.data + at, &header);
         at += CHUNK_HEADER_BYTES + header.stored_bytes)
        chunk_renumber(end.out.data + at, chunks->sequence++);
    buffer_put(&chunks->out, end.out.data, end.out.bytes);
    chunks->out.failed |= end.out.failed;
    write_out(snapshot);
    buffer_deinit(&end.out);
    buffer_deinit(&chunks->out);
}

/* A thread reads its own name only now and then, so the name in its record may be out of date. */
static void read_thread_names(struct writer *writer)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_RUNNING)
            os_thread_name(thread->live->os_id, thread->live->name);
        drain_queued(writer);
    }
}

static int write_file(struct writer *writer, const char *path, const char *reason)
{
    struct snapshot snapshot = {.was_overtaken = true};
    read_thread_names(writer);
    for (bool is_first = true; snapshot.was_overtaken && !snapshot.error; is_first = false) {
        accounting_read(writer, 0);
        sweep_threads(writer);
        os_remove(path);
        snapshot = (struct snapshot){os_open(path, OS_CREATE_NEW), .serves_threads = is_first};
        if (snapshot.file < 0)
            return snapshot.file;
        if (writer_is_open(writer))
            write_all(writer, &snapshot, reason);
        else
            snapshot.error = OS_ERROR_NO_DATA;
        os_close(snapshot.file);
    }
    return snapshot.error;
}

int snapshot_write(struct writer *writer, const char *path, const char *reason)
{
    if (!writer->store.has_file || !writer_is_open(writer))
        return OS_ERROR_NO_DATA;
    /* What has gone down a pipe cannot be read back. */
    if (!writer->store.file.is_regular &&
        (writer->store.mode == LIVE_EVENTS || writer->store.start_has_events))
        return OS_ERROR_NOT_A_FILE;
    int error = trace_file_check_replaceable(path);
    if (error)
        return error;
    struct buffer name = {0};
    const char *unfinished = text_append(&name, "%s.%zu.part", path, os_process_id());
    error = write_file(writer, unfinished, reason);
    if (!error)
        error = os_rename(unfinished, path);
    if (error)
        os_remove(unfinished);
    buffer_deinit(&name);
    return error;
}

/* Passes over names that are taken, since an earlier process with the same pid may have left them.
 */
static int write_beside(struct writer *writer, const char *reason, uint64_t *number,
                        struct buffer *path)
{
    struct os_file_info info;
    do {
        path->bytes = 0;
        trace_file_name_snapshot(&writer->store.file, *number = ++writer->last_snapshot_number,
                                 path);
    } while (os_describe_path(text_of(path), false, &info) == 0);
    return snapshot_write(writer, text_of(path), reason);
}

int snapshot_write_numbered(struct writer *writer, const char *reason, uint64_t *number)
{
    struct buffer path = {0};
    int error = write_beside(writer, reason, number, &path);
    buffer_deinit(&path);
    return error;
}

void snapshot_if_triggered(struct writer *writer)
{
    const char *due = triggers_take_due(&writer->store.triggers);
    if (!due || !writer_is_open(writer))
        return;
    struct buffer reason = {0};
    struct buffer path = {0};
    uint64_t number;
    int error = write_beside(writer, text_append(&reason, "%s", due), &number, &path);
    struct os_file_info info;
    unsigned targets = ++writer->triggered_snapshots <= NOTED_SNAPSHOTS ? TO_BOTH : TO_STDERR;
    if (writer->triggered_snapshots == NOTED_SNAPSHOTS + 1)
        message_post(TO_TRACE, "TRACE_TRIGGER has fired more often than is listed here");
    if (error)
        message_post(targets, "%s, but %s cannot be written: %s", text_of(&reason), text_of(&path),
                     os_error_text(error));
    else
        message_post(targets, "%s; wrote %s", text_of(&reason), text_of(&path));
    if (!error && os_describe_path(text_of(&path), false, &info) == 0)
        triggers_note_snapshot(&writer->store.triggers, info.bytes);
    buffer_deinit(&reason);
    buffer_deinit(&path);
}
