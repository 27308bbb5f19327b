#include "runtime/writer/snapshot.h"

#include "runtime/platform/text.h"
#include "runtime/state/clock.h"
#include "runtime/state/heap.h"
#include "runtime/state/messages.h"
#include "runtime/store/journal.h"
#include "runtime/store/metadata.h"
#include "runtime/store/store.h"
#include "runtime/store/thread_list.h"
#include "runtime/store/triggers.h"
#include "runtime/writer/drain.h"

/* Threads are served between two pieces, if the ring has this much room before it would reach what
 * is still to be copied. */
enum { PIECE_BYTES = 1 << 20, SAFE_ROOM_BYTES = 4 << 20 };

/* Notes are kept for good, and every later snapshot repeats them. */
enum { NOTED_SNAPSHOTS = 100 };

struct snapshot {
    int file, error;
    bool serves_threads, was_overtaken;
    struct chunk_writer writer;
};

static void write_out(struct snapshot *snapshot)
{
    struct buffer *out = &snapshot->writer.out;
    if (!snapshot->error)
        snapshot->error = out->failed || heap_has_failed()
                              ? OS_ERROR_NO_MEMORY
                              : os_write(snapshot->file, buffer_span(out));
    out->bytes = 0;
}

static void copy_start(struct snapshot *snapshot, uint64_t bytes)
{
    struct buffer *out = &snapshot->writer.out;
    for (uint64_t done = 0; done < bytes && !snapshot->error; done += PIECE_BYTES) {
        size_t piece = bytes - done < PIECE_BYTES ? (size_t)(bytes - done) : PIECE_BYTES;
        void *room = buffer_reserve(out, piece);
        snapshot->error = room ? os_read_at(store.file.descriptor, done, room, piece) : 0;
        out->bytes = room ? piece : 0;
        write_out(snapshot);
        drain_queued();
    }
}

static void copy_flight_recorder(struct snapshot *snapshot)
{
    const struct live_journal *journal = &live_area_header()->journal;
    for (uint64_t position = journal->tail, end = journal->head;
         position < end && !snapshot->error;) {
        store_copy_flight_recorder(&snapshot->writer, &position, end);
        write_out(snapshot);
        if (snapshot->serves_threads && position < end &&
            journal->head - position + SAFE_ROOM_BYTES < journal_capacity_bytes())
            drain_queued();
        snapshot->was_overtaken = journal->tail > position;
        if (snapshot->was_overtaken)
            return;
    }
}

/* The end is put together first, since recording goes on during the copying. */
static void write_all(struct snapshot *snapshot, const char *reason)
{
    struct chunk_writer *writer = &snapshot->writer;
    struct chunk_writer end = {.events = store.mode == LIVE_EVENTS ? store.appended.events
                                                                   : store.journaled.events};
    if (store.mode == LIVE_SUMMARY)
        store_put_summary(&end);
    metadata_put_clock(&end);
    thread_list_put(store.encoder, &end, THREAD_LIST_UNTIL_NOW);
    metadata_put_record(&end, CHUNK_END, &(struct end_record){clock_ticks()});
    struct excerpt_record excerpt = store_excerpt();
    excerpt.flags = EXCERPT_OF_RUNNING;
    excerpt.reason = span_of_text(reason);

    bool is_flight_recorder = store.mode == LIVE_FLIGHT_RECORDER;
    if (store.start_has_events) {
        writer->sequence = store.start_chunks;
        writer->events = store.appended.events;
        copy_start(snapshot, store.start_bytes);
    } else {
        metadata_put_start(writer);
        if (store.mode != LIVE_SUMMARY)
            metadata_put_all(writer);
    }
    metadata_put_record(writer, CHUNK_EXCERPT, &excerpt);
    if (is_flight_recorder)
        copy_flight_recorder(snapshot);
    struct chunk_header header;
    for (size_t at = 0; at < end.out.bytes && chunk_header_read(end.out.data + at, &header);
         at += CHUNK_HEADER_BYTES + header.stored_bytes)
        chunk_renumber(end.out.data + at, writer->sequence++);
    buffer_put(&writer->out, end.out.data, end.out.bytes);
    writer->out.failed |= end.out.failed;
    write_out(snapshot);
    buffer_deinit(&end.out);
    buffer_deinit(&writer->out);
}

/* A thread reads its own name only now and then. */
static void read_thread_names(void)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_RUNNING)
            os_thread_name(thread->live->os_id, thread->live->name);
        drain_queued();
    }
}

static int write_file(const char *path, const char *reason)
{
    struct snapshot snapshot = {.was_overtaken = true};
    read_thread_names();
    for (bool is_first = true; snapshot.was_overtaken && !snapshot.error; is_first = false) {
        drain_all();
        os_remove(path);
        snapshot = (struct snapshot){os_open(path, OS_CREATE_NEW), .serves_threads = is_first};
        if (snapshot.file < 0)
            return snapshot.file;
        if (drain_is_open())
            write_all(&snapshot, reason);
        else
            snapshot.error = OS_ERROR_NO_DATA;
        os_close(snapshot.file);
    }
    return snapshot.error;
}

int snapshot_write(const char *path, const char *reason)
{
    if (!store.has_file || !drain_is_open())
        return OS_ERROR_NO_DATA;
    /* What has gone down a pipe cannot be read back. */
    if (!store.file.is_regular && (store.mode == LIVE_EVENTS || store.start_has_events))
        return OS_ERROR_NOT_A_FILE;
    int error = trace_file_check_replaceable(path);
    if (error)
        return error;
    struct buffer name = {0};
    const char *unfinished = text_append(&name, "%s.%zu.part", path, os_process_id());
    error = write_file(unfinished, reason);
    if (!error)
        error = os_rename(unfinished, path);
    if (error)
        os_remove(unfinished);
    buffer_deinit(&name);
    return error;
}

/* A name that is taken may be that of an earlier process with this pid. */
static int write_beside(const char *reason, uint64_t *number, struct buffer *path)
{
    struct os_file_info info;
    do {
        path->bytes = 0;
        trace_file_name_snapshot(&store.file, *number = ++store.last_snapshot, path);
    } while (os_describe_path(text_of(path), false, &info) == 0);
    return snapshot_write(text_of(path), reason);
}

int snapshot_write_numbered(const char *reason, uint64_t *number)
{
    struct buffer path = {0};
    int error = write_beside(reason, number, &path);
    buffer_deinit(&path);
    return error;
}

void snapshot_if_triggered(void)
{
    const char *due = triggers_take_due();
    if (!due || !drain_is_open())
        return;
    struct buffer reason = {0};
    struct buffer path = {0};
    uint64_t number;
    int error = write_beside(text_append(&reason, "%s", due), &number, &path);
    struct os_file_info info;
    unsigned targets = ++store.triggered_snapshots <= NOTED_SNAPSHOTS ? TO_BOTH : TO_STDERR;
    if (store.triggered_snapshots == NOTED_SNAPSHOTS + 1)
        message_post(TO_TRACE, "TRACE_TRIGGER has fired more often than is listed here");
    if (error)
        message_post(targets, "%s, but %s cannot be written: %s", text_of(&reason), text_of(&path),
                     os_error_text(error));
    else
        message_post(targets, "%s; wrote %s", text_of(&reason), text_of(&path));
    if (!error && os_describe_path(text_of(&path), false, &info) == 0)
        triggers_note_snapshot(info.bytes);
    buffer_deinit(&reason);
    buffer_deinit(&path);
}
