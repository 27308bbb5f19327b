#include "tools/analysis/replay/chunk_stream.h"

static struct replay_selection selection_of(const struct chunk_stream *chunks)
{
    return filter_for_replay(chunks->filter, chunks->trace->file.catalog.excerpt.from_ticks);
}

void chunk_stream_prepare(struct chunk_stream *chunks, struct tally *tally)
{
    tally->selection = selection_of(chunks);
    tally->keeps_empty_paths =
        !chunks->filter->is_from_selection && tally->selection.from_ticks == 0;
}

/* If the trace has no index, its clock records are still being read. Single calls are then timed
 * with the clock's rate as far as it is known yet. */
struct chunk_timing chunk_stream_timing(const struct chunk_stream *chunks)
{
    bool has_histograms = chunks->timer && !chunks->is_later_pass;
    return (struct chunk_timing){
        .is_timed = chunks->timer && (!chunks->trace->is_indexed || chunks->has_reached_window),
        .ns_per_tick = has_histograms ? loaded_trace_ns_per_tick(chunks->trace) : 0,
        .steps = chunks->steps,
    };
}

static bool next_in_file(struct chunk_stream *chunks, struct buffer *room,
                         struct scanned_chunk *chunk)
{
    struct trace_file *file = &chunks->trace->file;
    bool has_chunk = trace_file_next_events(file, chunk);
    room->bytes = 0;
    if (has_chunk)
        buffer_put(room, chunk->payload.data, chunk->payload.bytes);
    chunk->payload = buffer_span(room);
    chunks->position_bytes = file->scanner.read_bytes;
    chunks->out_of_memory |= file->out_of_memory;
    return has_chunk;
}

/* Before the window, a chunk is needed only if it has the last run of a thread that never ended,
 * since that thread's calls last into the window. Inside the window, no run of a selected thread is
 * left out, because a call timer needs them all. */
static bool is_needed(struct chunk_stream *chunks, const struct index_entry *entry)
{
    struct replay_selection window = selection_of(chunks);
    uint64_t threads = chunks->filter->thread_bits;
    if (!(entry->threads & threads) || entry->first_ticks > window.to_ticks)
        return entry->is_malformed;
    chunks->has_reached_window |= entry->last_ticks >= window.from_ticks;
    return chunks->has_reached_window || entry->last_threads & threads || entry->is_malformed;
}

static bool next_in_index(struct chunk_stream *chunks, struct buffer *room,
                          struct scanned_chunk *chunk)
{
    struct loaded_trace *trace = chunks->trace;
    struct scanner *scanner = &trace->file.scanner;
    while (chunks->next < chunk_index_count(&trace->index) && !chunks->has_changed &&
           !room->failed) {
        struct index_entry *entry = chunk_index_entry(&trace->index, chunks->next++);
        chunks->position_bytes = entry->is_kept ? scanner->read_bytes : entry->offset;
        if (entry->is_corrupt ||
            (chunks->is_later_pass && entry->number >= trace->file.summary_from))
            continue;
        if (!is_needed(chunks, entry))
            chunks->skipped_events += entry->events;
        else if (chunk_index_read(&trace->index, scanner, entry, room, chunk))
            return true;
        else if (chunks->is_later_pass)
            chunks->has_changed = true;
        else
            chunk_index_give_up(entry, scanner);
    }
    chunks->position_bytes = scanner->read_bytes;
    return false;
}

bool chunk_stream_next(struct chunk_stream *chunks, struct tally *tally, struct buffer *room,
                       struct scanned_chunk *chunk)
{
    bool is_indexed = chunks->trace->is_indexed;
    bool has_chunk = !chunks->out_of_memory && (is_indexed ? next_in_index(chunks, room, chunk)
                                                           : next_in_file(chunks, room, chunk));
    chunks->out_of_memory |= room->failed;
    chunk_stream_prepare(chunks, tally);
    return has_chunk && !chunks->out_of_memory;
}

/* Replay does not count the runs that start after a window, so with a window the count comes from
 * the index. */
uint64_t chunk_stream_all_events(const struct chunk_stream *chunks, const struct tally *tally)
{
    const struct chunk_index *index = &chunks->trace->index;
    if (selection_of(chunks).to_ticks == UINT64_MAX)
        return tally->events + chunks->skipped_events;
    uint64_t events = 0;
    for (size_t i = 0; i < chunk_index_count(index); i++)
        if (!chunk_index_entry(index, i)->is_corrupt)
            events += chunk_index_entry(index, i)->events;
    return events;
}
