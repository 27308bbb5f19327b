#include "tools/analysis/replay/indexer.h"

#include "tools/analysis/replay/ending.h"

/* A thread's latest run so far. */
struct latest_run {
    uint32_t thread;
    size_t place; /* the place of its chunk in the index */
    uint64_t end_ticks;
};

struct indexer {
    struct loaded_trace *trace;
    struct keyed_table latest; /* by thread */
    struct tally scratch;
    struct buffer room;
    size_t place;                   /* the place in the index of the chunk at hand */
    uint64_t events_before, damage; /* at the latest entry */
};

static struct index_entry *entry_at(const struct indexer *indexer, size_t place)
{
    return chunk_index_entry(&indexer->trace->index, place);
}

static bool note_run(struct indexer *indexer, uint32_t thread, uint64_t start_ticks,
                     uint64_t end_ticks)
{
    struct index_entry *entry = entry_at(indexer, indexer->place);
    entry->threads |= thread_bit(thread);
    entry->first_ticks = start_ticks < entry->first_ticks ? start_ticks : entry->first_ticks;
    entry->last_ticks = end_ticks > entry->last_ticks ? end_ticks : entry->last_ticks;
    struct latest_run *latest = keyed_table_put(&indexer->latest, KEY_OF_ID(thread));
    if (latest && latest->place <= indexer->place)
        *latest = (struct latest_run){thread, indexer->place, end_ticks};
    return latest != NULL;
}

/* Notes a run of a chunk that has no span records. Its start is unknown, but is no earlier than the
 * end of the thread's run before it. */
static bool note_decoded_run(void *context, const struct replay_run *run)
{
    struct indexer *indexer = context;
    const struct latest_run *latest = keyed_table_find(&indexer->latest, KEY_OF_ID(run->thread));
    uint64_t start_ticks = latest && latest->place <= indexer->place ? latest->end_ticks : 0;
    return note_run(indexer, run->thread, start_ticks, run->end_ticks);
}

static bool are_sound(struct span spans)
{
    struct cursor records = cursor_over(spans);
    struct span_record span;
    while (record_read(&records, CHUNK_SPANS, &span))
        if (span.thread == 0 || span.thread > UINT32_MAX || span.ticks > ~span.start_ticks)
            return false;
    return spans.bytes && !records.failed;
}

static bool note_spans(struct indexer *indexer, struct span spans)
{
    struct span_record span;
    for (struct cursor records = cursor_over(spans); record_read(&records, CHUNK_SPANS, &span);)
        if (!note_run(indexer, (uint32_t)span.thread, span.start_ticks,
                      span.start_ticks + span.ticks))
            return false;
    return true;
}

/* Each chunk's header counts the events before it. The difference between two counts is the number
 * of events in the earlier chunk, unless damage or totals lie between the two. */
static void count_previous(struct indexer *indexer, const struct scanned_chunk *chunk)
{
    const struct trace_file *file = &indexer->trace->file;
    uint64_t damage = file->scanner.damage.missing_chunks + file->continuation.has_begun +
                      file->continuation.scanner.damage.unsound_bytes + file->totals.exist;
    uint64_t events = chunk->header.events_before - indexer->events_before;
    if (indexer->place > 0 && damage == indexer->damage && events <= LIMIT_CHUNK_EVENTS) {
        entry_at(indexer, indexer->place - 1)->events = (uint32_t)events;
        entry_at(indexer, indexer->place - 1)->has_count = true;
    }
    indexer->events_before = chunk->header.events_before;
    indexer->damage = damage;
}

static bool add_entry(struct indexer *indexer, const struct scanned_chunk *chunk, bool is_kept,
                      struct span spans)
{
    struct chunk_index *index = &indexer->trace->index;
    struct index_entry entry = {
        .offset = is_kept ? index->kept.bytes : chunk->offset,
        .number = chunk->number,
        .payload_hash = chunk->header.payload_hash,
        .first_ticks = UINT64_MAX,
        .stored_bytes = chunk->header.stored_bytes,
        .is_kept = is_kept,
        .has_spans = are_sound(spans),
    };
    if (is_kept)
        buffer_put(&index->kept, (const uint8_t *)chunk->payload.data - CHUNK_HEADER_BYTES,
                   CHUNK_HEADER_BYTES + chunk->payload.bytes);
    indexer->place = chunk_index_count(index);
    buffer_put(&index->entries, &entry, sizeof entry);
    return !index->entries.failed && !index->kept.failed &&
           (!entry.has_spans || note_spans(indexer, spans));
}

static bool scan(struct indexer *indexer)
{
    struct trace_file *file = &indexer->trace->file;
    file->scanner.skips_events = true;
    for (struct scanned_chunk chunk; trace_file_next_events(file, &chunk);) {
        if (!add_entry(indexer, &chunk, file->continuation.has_begun, buffer_span(&file->spans)))
            return false;
        count_previous(indexer, &chunk);
    }
    return !file->out_of_memory;
}

static bool decode(struct indexer *indexer, size_t place)
{
    struct loaded_trace *trace = indexer->trace;
    struct index_entry *entry = entry_at(indexer, place);
    if (entry->is_decoded)
        return true;
    entry->is_decoded = true;
    struct scanned_chunk chunk;
    if (!chunk_index_read(&trace->index, &trace->file.scanner, entry, &indexer->room, &chunk)) {
        chunk_index_give_up(entry, &trace->file.scanner);
        return !indexer->room.failed;
    }
    uint64_t events_earlier = indexer->scratch.events;
    uint64_t malformed_earlier = indexer->scratch.malformed_chunks;
    indexer->place = place;
    indexer->scratch.observer = entry->has_spans ? NULL : note_decoded_run;
    bool is_done = tally_add_chunk(&indexer->scratch, &chunk);
    indexer->scratch.observer = NULL;
    entry->events = (uint32_t)(indexer->scratch.events - events_earlier);
    entry->is_malformed = indexer->scratch.malformed_chunks > malformed_earlier;
    return is_done;
}

static bool decode_unknown(struct indexer *indexer, size_t first)
{
    for (size_t i = first; i < chunk_index_count(&indexer->trace->index); i++)
        if (!(entry_at(indexer, i)->has_spans && entry_at(indexer, i)->has_count) &&
            !decode(indexer, i))
            return false;
    return true;
}

static bool has_ended(const struct indexer *indexer, const struct latest_run *latest)
{
    return trace_file_has_ended_thread(&indexer->trace->file, latest->thread,
                                       entry_at(indexer, latest->place)->number);
}

/* Decodes the chunks that have the last runs of living threads, from which recovery goes on. In a
 * summary it decodes those of all threads, since recovery must see which ended after the totals
 * took over. */
static bool decode_last_runs(struct indexer *indexer)
{
    for (size_t i = 0; i < indexer->latest.count; i++) {
        const struct latest_run *latest = keyed_table_item(&indexer->latest, i);
        if ((indexer->trace->file.totals.exist || !has_ended(indexer, latest)) &&
            !decode(indexer, latest->place))
            return false;
    }
    return true;
}

static bool recover(struct indexer *indexer)
{
    struct loaded_trace *trace = indexer->trace;
    size_t first = chunk_index_count(&trace->index);
    struct buffer made = {0};
    bool ok = decode_last_runs(indexer) &&
              recovery_run(&trace->recovery, &trace->file, &indexer->scratch, &made);
    struct scanner scanner = scanner_over(made);
    scanner.next_number = trace->file.scanner.next_number;
    for (struct scanned_chunk chunk; ok && scanner_next(&scanner, &chunk);)
        ok = add_entry(indexer, &chunk, true, (struct span){0});
    scanner_deinit(&scanner);
    return ok && decode_unknown(indexer, first);
}

static void conclude(struct indexer *indexer)
{
    struct loaded_trace *trace = indexer->trace;
    uint64_t last_ticks = 0;
    for (size_t i = 0; i < indexer->latest.count; i++) {
        const struct latest_run *latest = keyed_table_item(&indexer->latest, i);
        if (!has_ended(indexer, latest))
            entry_at(indexer, latest->place)->last_threads |= thread_bit(latest->thread);
        last_ticks = latest->end_ticks > last_ticks ? latest->end_ticks : last_ticks;
    }
    ending_find_end(trace, last_ticks);
    trace->is_indexed = true;
}

bool indexer_run(struct loaded_trace *trace)
{
    struct indexer indexer = {.trace = trace, .latest = KEYED_TABLE_OF(struct latest_run)};
    bool ok = tally_init(&indexer.scratch);
    indexer.scratch.observer_context = &indexer;
    ok = ok && scan(&indexer) && decode_unknown(&indexer, 0);
    if (trace->file.events_written < indexer.scratch.events_written)
        trace->file.events_written = indexer.scratch.events_written;
    ok = ok && (trace_file_has_end(&trace->file) || trace_file_stops_at_summary(&trace->file) ||
                recover(&indexer));
    if (ok)
        conclude(&indexer);
    tally_deinit(&indexer.scratch);
    keyed_table_deinit(&indexer.latest);
    buffer_deinit(&indexer.room);
    return ok;
}
