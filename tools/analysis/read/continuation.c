#include "tools/analysis/read/continuation.h"

#include "core/base/cursor.h"
#include "tools/analysis/read/checkpoint.h"
#include "tools/analysis/read/journal.h"

/* A running process overtakes a reader only if it writes a checkpoint, or a flight recorder's whole
 * history, during one try. */
enum { MOST_TRIES = 20 };

/* Reads the header of the next chunk, and moves past that chunk. */
static bool take_chunk(struct cursor *chunks, struct chunk_header *header)
{
    struct span start = cursor_take(chunks, CHUNK_HEADER_BYTES);
    if (chunks->failed || !chunk_header_read(start.data, header))
        return false;
    cursor_take(chunks, header->stored_bytes);
    return !chunks->failed;
}

static bool has_end(struct span checkpoint)
{
    struct chunk_header header;
    for (struct cursor chunks = cursor_over(checkpoint); take_chunk(&chunks, &header);)
        if (header.kind == CHUNK_END)
            return true;
    return false;
}

static enum journal_status gather_summary(struct trace_file *file, const struct live_file *live,
                                          struct buffer *chunks)
{
    struct buffer area = {0};
    struct checkpoint_record record = {0};
    struct span checkpoint = {0};
    if (file->has_area)
        scanner_take_rest(&file->scanner, &area);
    file->continuation.has_checkpoint = checkpoint_find(buffer_span(&area), &record, &checkpoint);
    buffer_put(chunks, checkpoint.data, checkpoint.bytes);
    chunks->failed |= area.failed;
    buffer_deinit(&area);
    if (live->descriptor < 0 || has_end(buffer_span(chunks)))
        return JOURNAL_COPIED;
    return journal_copy_from(live, record.journal_position, chunks);
}

/* A process may die while it copies its flight recorder to the trace, which then has the first
 * chunks already. `repeated_bytes` gets their size, so that they are not read twice. */
static enum journal_status gather_flight_recorder(struct trace_file *file,
                                                  const struct live_file *live,
                                                  struct buffer *chunks, size_t *repeated_bytes)
{
    uint64_t lost_ticks = 0;
    enum journal_status status = journal_copy_all(live, chunks, &lost_ticks);
    struct chunk_header header;
    struct cursor rest = cursor_over(buffer_span(chunks));
    if (!file->has_events) {
        file->catalog.excerpt.from_ticks = lost_ticks;
        file->catalog.excerpt.earlier_events =
            take_chunk(&rest, &header) ? header.events_before : 0;
    }
    while (file->has_events && take_chunk(&rest, &header))
        if (header.kind == CHUNK_EVENTS && header.payload_hash == file->last_events_hash)
            *repeated_bytes = chunks->bytes - rest.left;
    return status;
}

/* Whether the trace goes on as a summary. If the file has no checkpoint area, a summary's journal
 * continues it only if it was read to its true end and has no totals yet. */
static bool continues_summary(const struct trace_file *file, const struct live_file *live)
{
    return file->has_area ||
           (live->descriptor >= 0 && live->header.mode == LIVE_SUMMARY && !file->totals.exist &&
            live->header.trace_bytes <= file->scanner.read_bytes);
}

bool continuation_gather(struct trace_file *file)
{
    struct live_file live = {.descriptor = -1};
    if (file->has_area || !trace_file_has_end(file))
        live_file_open(&live, file);
    bool is_summary = continues_summary(file, &live);
    bool is_flight_recorder =
        !is_summary && live.descriptor >= 0 && live.header.mode == LIVE_FLIGHT_RECORDER;
    bool may_change = is_flight_recorder ? live.has_writer : file->had_writer;

    struct buffer chunks = {0};
    size_t repeated_bytes = 0;
    enum journal_status status = JOURNAL_COPIED;
    for (int tries = 0; (is_summary || is_flight_recorder) && tries < MOST_TRIES; tries++) {
        chunks.bytes = 0;
        status = is_flight_recorder ? gather_flight_recorder(file, &live, &chunks, &repeated_bytes)
                                    : gather_summary(file, &live, &chunks);
        if (status == JOURNAL_COPIED || !may_change)
            break;
    }
    live_file_close(&live);
    file->continuation.is_summary = is_summary;
    file->continuation.lacks_journal = status != JOURNAL_COPIED;
    file->continuation.scanner = scanner_over(chunks);
    file->continuation.scanner.start = repeated_bytes;
    return !chunks.failed;
}
