#include "tools/analysis/replay/feed.h"

static struct replay_selection selection_of(const struct feed *feed)
{
    return filter_for_replay(feed->filter, feed->source->file.catalog.excerpt.from_ticks);
}

/* Without a survey, single calls are timed by the clock's rate as far as it is known yet. */
void feed_prepare(struct feed *feed, struct tally *tally)
{
    tally->selection = selection_of(feed);
    tally->keeps_empty_paths = !feed->filter->is_users && tally->selection.from_ticks == 0;
    tally->timer = feed->timer;
    if (feed->timer && !feed->is_rereading)
        feed->timer->ns_per_tick = source_ns_per_tick(feed->source);
}

static bool next_in_file(struct feed *feed, struct buffer *room, struct scanned_chunk *chunk)
{
    struct trace_file *file = &feed->source->file;
    bool has_chunk = trace_file_next_events(file, chunk);
    room->bytes = 0;
    if (has_chunk)
        buffer_put(room, chunk->payload.data, chunk->payload.bytes);
    chunk->payload = buffer_span(room);
    feed->position_bytes = file->scanner.read_bytes;
    feed->out_of_memory |= file->out_of_memory;
    return has_chunk;
}

/* Before the window, only where threads stay for good matters. Once it is reached, no run of a
 * thread is left out until its end, as a timer needs. */
static bool is_needed(struct feed *feed, const struct index_entry *entry)
{
    struct replay_selection window = selection_of(feed);
    uint64_t threads = feed->filter->thread_bits;
    if (!(entry->threads & threads) || entry->first_ticks > window.to_ticks)
        return entry->is_malformed;
    feed->has_reached_window |= entry->last_ticks >= window.from_ticks;
    return feed->has_reached_window || entry->last_threads & threads || entry->is_malformed;
}

static bool next_in_index(struct feed *feed, struct buffer *room, struct scanned_chunk *chunk)
{
    struct source *source = feed->source;
    struct scanner *scanner = &source->file.scanner;
    while (feed->next < chunk_index_count(&source->index) && !feed->has_changed && !room->failed) {
        struct index_entry *entry = chunk_index_entry(&source->index, feed->next++);
        feed->position_bytes = entry->is_kept ? scanner->read_bytes : entry->offset;
        if (entry->is_corrupt || (feed->is_rereading && entry->number >= source->file.summary_from))
            continue;
        if (!is_needed(feed, entry))
            feed->skipped_events += entry->events;
        else if (chunk_index_read(&source->index, scanner, entry, room, chunk))
            return true;
        else if (feed->is_rereading)
            feed->has_changed = true;
        else
            chunk_index_give_up(entry, scanner);
    }
    feed->position_bytes = scanner->read_bytes;
    return false;
}

bool feed_next(struct feed *feed, struct tally *tally, struct buffer *room,
               struct scanned_chunk *chunk)
{
    bool is_surveyed = feed->source->is_surveyed;
    bool has_chunk = !feed->out_of_memory && (is_surveyed ? next_in_index(feed, room, chunk)
                                                          : next_in_file(feed, room, chunk));
    feed->out_of_memory |= room->failed;
    feed_prepare(feed, tally);
    if (is_surveyed && !feed->has_reached_window)
        tally->timer = NULL;
    return has_chunk && !feed->out_of_memory;
}

/* Replay does not count the runs that start after a window. */
uint64_t feed_all_events(const struct feed *feed, const struct tally *tally)
{
    const struct chunk_index *index = &feed->source->index;
    if (selection_of(feed).to_ticks == UINT64_MAX)
        return tally->events + feed->skipped_events;
    uint64_t events = 0;
    for (size_t i = 0; i < chunk_index_count(index); i++)
        if (!chunk_index_entry(index, i)->is_corrupt)
            events += chunk_index_entry(index, i)->events;
    return events;
}
