#include "tools/analysis/replay/survey.h"

#include "tools/analysis/replay/ending.h"

/* A thread's latest run so far. */
struct latest_run {
    uint32_t thread;
    size_t place; /* of its entry */
    uint64_t end_ticks;
};

struct survey {
    struct source *source;
    struct keyed_table latest; /* by thread */
    struct tally scratch;
    struct buffer room;
    size_t place;                   /* of the entry at hand */
    uint64_t events_before, damage; /* at the latest entry */
};

static struct index_entry *entry_at(const struct survey *survey, size_t place)
{
    return chunk_index_entry(&survey->source->index, place);
}

static bool note_run(struct survey *survey, uint32_t thread, uint64_t start_ticks,
                     uint64_t end_ticks)
{
    struct index_entry *entry = entry_at(survey, survey->place);
    entry->threads |= thread_bit(thread);
    entry->first_ticks = start_ticks < entry->first_ticks ? start_ticks : entry->first_ticks;
    entry->last_ticks = end_ticks > entry->last_ticks ? end_ticks : entry->last_ticks;
    struct latest_run *latest = keyed_table_put(&survey->latest, KEY_OF_ID(thread));
    if (latest && latest->place <= survey->place)
        *latest = (struct latest_run){thread, survey->place, end_ticks};
    return latest != NULL;
}

/* A run starts no earlier than where one before it ended. */
static bool note_decoded_run(void *context, const struct replay_run *run)
{
    struct survey *survey = context;
    const struct latest_run *latest = keyed_table_find(&survey->latest, KEY_OF_ID(run->thread));
    uint64_t start_ticks = latest && latest->place <= survey->place ? latest->end_ticks : 0;
    return note_run(survey, run->thread, start_ticks, run->end_ticks);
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

static bool note_spans(struct survey *survey, struct span spans)
{
    struct span_record span;
    for (struct cursor records = cursor_over(spans); record_read(&records, CHUNK_SPANS, &span);)
        if (!note_run(survey, (uint32_t)span.thread, span.start_ticks,
                      span.start_ticks + span.ticks))
            return false;
    return true;
}

/* The running count tells how many events the entry before has, unless something lies between. */
static void count_previous(struct survey *survey, const struct scanned_chunk *chunk)
{
    const struct trace_file *file = &survey->source->file;
    uint64_t damage = file->scanner.damage.missing_chunks + file->sequel.has_begun +
                      file->sequel.scanner.damage.unsound_bytes + file->totals.exist;
    uint64_t events = chunk->header.events_before - survey->events_before;
    if (survey->place > 0 && damage == survey->damage && events <= LIMIT_CHUNK_EVENTS) {
        entry_at(survey, survey->place - 1)->events = (uint32_t)events;
        entry_at(survey, survey->place - 1)->has_count = true;
    }
    survey->events_before = chunk->header.events_before;
    survey->damage = damage;
}

static bool add_entry(struct survey *survey, const struct scanned_chunk *chunk, bool is_kept,
                      struct span spans)
{
    struct chunk_index *index = &survey->source->index;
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
    survey->place = chunk_index_count(index);
    buffer_put(&index->entries, &entry, sizeof entry);
    return !index->entries.failed && !index->kept.failed &&
           (!entry.has_spans || note_spans(survey, spans));
}

static bool scan(struct survey *survey)
{
    struct trace_file *file = &survey->source->file;
    file->scanner.skips_events = true;
    for (struct scanned_chunk chunk; trace_file_next_events(file, &chunk);) {
        if (!add_entry(survey, &chunk, file->sequel.has_begun, buffer_span(&file->spans)))
            return false;
        count_previous(survey, &chunk);
    }
    return !file->out_of_memory;
}

static bool decode(struct survey *survey, size_t place)
{
    struct source *source = survey->source;
    struct index_entry *entry = entry_at(survey, place);
    if (entry->is_decoded)
        return true;
    entry->is_decoded = true;
    struct scanned_chunk chunk;
    if (!chunk_index_read(&source->index, &source->file.scanner, entry, &survey->room, &chunk)) {
        chunk_index_give_up(entry, &source->file.scanner);
        return !survey->room.failed;
    }
    uint64_t events_earlier = survey->scratch.events;
    uint64_t malformed_earlier = survey->scratch.malformed_chunks;
    survey->place = place;
    survey->scratch.observer = entry->has_spans ? NULL : note_decoded_run;
    bool is_done = tally_add_chunk(&survey->scratch, &chunk);
    survey->scratch.observer = NULL;
    entry->events = (uint32_t)(survey->scratch.events - events_earlier);
    entry->is_malformed = survey->scratch.malformed_chunks > malformed_earlier;
    return is_done;
}

static bool decode_unknown(struct survey *survey, size_t first)
{
    for (size_t i = first; i < chunk_index_count(&survey->source->index); i++)
        if (!(entry_at(survey, i)->has_spans && entry_at(survey, i)->has_count) &&
            !decode(survey, i))
            return false;
    return true;
}

static bool has_ended(const struct survey *survey, const struct latest_run *latest)
{
    return trace_file_has_ended_thread(&survey->source->file, latest->thread,
                                       entry_at(survey, latest->place)->number);
}

/* Recovery must also see which threads ended after totals took over. */
static bool decode_last_runs(struct survey *survey)
{
    for (size_t i = 0; i < survey->latest.count; i++) {
        const struct latest_run *latest = keyed_table_item(&survey->latest, i);
        if ((survey->source->file.totals.exist || !has_ended(survey, latest)) &&
            !decode(survey, latest->place))
            return false;
    }
    return true;
}

static bool recover(struct survey *survey)
{
    struct source *source = survey->source;
    size_t first = chunk_index_count(&source->index);
    struct buffer made = {0};
    bool ok = decode_last_runs(survey) &&
              recovery_run(&source->recovery, &source->file, &survey->scratch, &made);
    struct scanner scanner = scanner_over(made);
    scanner.next_number = source->file.scanner.next_number;
    for (struct scanned_chunk chunk; ok && scanner_next(&scanner, &chunk);)
        ok = add_entry(survey, &chunk, true, (struct span){0});
    scanner_deinit(&scanner);
    return ok && decode_unknown(survey, first);
}

static void conclude(struct survey *survey)
{
    struct source *source = survey->source;
    uint64_t last_ticks = 0;
    for (size_t i = 0; i < survey->latest.count; i++) {
        const struct latest_run *latest = keyed_table_item(&survey->latest, i);
        if (!has_ended(survey, latest))
            entry_at(survey, latest->place)->last_threads |= thread_bit(latest->thread);
        last_ticks = latest->end_ticks > last_ticks ? latest->end_ticks : last_ticks;
    }
    ending_find_end(source, last_ticks);
    source->is_surveyed = true;
}

bool survey_run(struct source *source)
{
    struct survey survey = {.source = source, .latest = KEYED_TABLE_OF(struct latest_run)};
    bool ok = tally_init(&survey.scratch);
    survey.scratch.observer_context = &survey;
    ok = ok && scan(&survey) && decode_unknown(&survey, 0);
    if (source->file.events_written < survey.scratch.events_written)
        source->file.events_written = survey.scratch.events_written;
    ok = ok && (trace_file_has_end(&source->file) || trace_file_stops_at_summary(&source->file) ||
                recover(&survey));
    if (ok)
        conclude(&survey);
    tally_deinit(&survey.scratch);
    keyed_table_deinit(&survey.latest);
    buffer_deinit(&survey.room);
    return ok;
}
