#include "tools/analysis/merge/summary_writer.h"

#include <stdlib.h>
#include <string.h>

#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/merge/rank_times.h"
#include "tools/analysis/model/path_table.h"
#include "tools/analysis/model/usage.h"

/* A chunk of this size is well below the limit on payloads, and large enough to compress well. */
enum { PAYLOAD_TARGET_BYTES = 4 << 20 };

/* An id in the file is the index in the profile plus 1. Only the ids of labels are the indexes
 * themselves. */
struct writer {
    const struct profile *profile;
    struct chunk_writer chunks;
    ZSTD_CCtx *zstd;
    uint16_t kind;
    struct buffer payload, scratch;
};

static void end_chunk(struct writer *writer)
{
    if (writer->payload.bytes)
        chunk_write(&writer->chunks, writer->kind, buffer_span(&writer->payload), 0, writer->zstd);
    writer->payload.bytes = 0;
}

/* Returns the buffer for the next record of this kind. All processes stay in one chunk, because a
 * reader looks at only the first chunk to tell which traces a file has. */
static struct buffer *payload_for(struct writer *writer, uint16_t kind)
{
    if (kind != writer->kind ||
        (writer->payload.bytes >= PAYLOAD_TARGET_BYTES && kind != CHUNK_COMBINED_PROCESSES))
        end_chunk(writer);
    writer->kind = kind;
    return &writer->payload;
}

/* Appends a record, and then empties the scratch buffer, which the record may point into. */
static void put_record(struct writer *writer, enum chunk_kind kind, const void *record)
{
    record_write(payload_for(writer, (uint16_t)kind), kind, record);
    writer->scratch.bytes = 0;
}

static struct span text_of(const char *text)
{
    return span_of_text(text ? text : "");
}

static void put_terminated(struct buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text) + 1);
}

static void write_names(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    for (size_t i = 0; i < profile->module_count; i++) {
        const struct profile_module *module = &profile->modules[i];
        put_record(writer, CHUNK_MODULES,
                   &(struct module_record){i + 1, module->wanted_functions,
                                           module->hooked_functions, text_of(module->path),
                                           module->build_id});
    }
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        for (size_t k = 0; k < function->alias_count; k++)
            put_terminated(&writer->scratch, function->aliases[k]);
        writer->scratch.bytes -= writer->scratch.bytes > 0;
        put_record(writer, CHUNK_FUNCTIONS,
                   &(struct function_record){i + 1,
                                             (uint32_t)(function->module + 1),
                                             function->offset,
                                             function->flags,
                                             text_of(function->symbol),
                                             text_of(function->unit),
                                             buffer_span(&writer->scratch),
                                             {0}});
    }
    for (size_t i = 1; i < profile->labels_count; i++) {
        for (size_t k = 0; k < profile->labels[i].count; k++) {
            put_terminated(&writer->scratch, profile->labels[i].keys[k]);
            put_terminated(&writer->scratch, profile->labels[i].values[k]);
        }
        put_record(writer, CHUNK_LABELS, &(struct labels_record){i, buffer_span(&writer->scratch)});
    }
}

static void put_note(struct writer *writer, const char *text)
{
    put_record(writer, CHUNK_NOTES, &(struct note_record){span_of_text(text)});
}

static void write_notes(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct load_state *state = profile->load_state;
    const char **notes = state ? (const char **)(void *)state->notes.data : profile->warnings;
    size_t count = state ? state->notes.bytes / sizeof *notes : profile->warning_count;
    for (size_t i = 0; i < count; i++)
        put_note(writer, notes[i]);
    if (state && state->is_cut)
        put_note(writer, "it was made from a selection, not from all that was recorded");
}

static void put_thread(struct writer *writer, const struct profile_thread *thread)
{
    const struct load_state *state = writer->profile->load_state;
    struct profile_thread stored = *thread;
    if (!state || !state->has_outside_apart)
        stored.outside = (struct times){0};
    combined_write_thread(payload_for(writer, CHUNK_COMBINED_THREADS), &stored);
}

static void pool(struct profile_thread *row, const struct profile_thread *thread)
{
    if (row->members == 0) {
        *row = *thread;
        row->members += row->members == 0;
        row->last_path = PROFILE_NONE;
        return;
    }
    add_totals(&row->totals, thread->totals);
    times_add(&row->outside, &thread->outside);
    row->members += thread->members;
    row->cpu_ns += thread->cpu_ns;
    row->untraced &= thread->untraced;
    row->os_id = 0;
}

/* The threads of one name that have ended share the row of the first. */
static bool write_threads(struct writer *writer, const struct profile_thread *threads, size_t count)
{
    struct keyed_table rows = KEYED_TABLE_OF(struct profile_thread);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct profile_thread *row =
            threads[i].ended ? keyed_table_put(&rows, text_of(threads[i].name)) : NULL;
        if (row)
            pool(row, &threads[i]);
        ok = row || !threads[i].ended;
    }
    for (size_t i = 0; ok && i < count; i++) {
        const struct profile_thread *row =
            threads[i].ended ? keyed_table_find(&rows, text_of(threads[i].name)) : &threads[i];
        if (row->id == threads[i].id)
            put_thread(writer, row);
    }
    keyed_table_deinit(&rows);
    return ok;
}

/* A profile that was not loaded from files has one process, so its label shares can be worked out
 * from its paths. */
static bool write_shares(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    struct label_share *made =
        profile->load_state ? NULL : calloc(profile->labels_count + 1, sizeof *made);
    if (!profile->load_state && !made)
        return false;
    for (size_t i = 0; made && i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        made[path->labels].labels = path->labels;
        add_totals(&made[path->labels].totals, totals_of_path(path, path->parent == PROFILE_NONE));
    }
    const struct label_share *shares = made ? made : (const void *)profile->load_state->shares.data;
    size_t count =
        made ? profile->labels_count : profile->load_state->shares.bytes / sizeof *shares;
    for (size_t i = 0; i < count; i++)
        if (shares[i].labels)
            combined_write_share(payload_for(writer, CHUNK_COMBINED_SHARES), &shares[i]);
    free(made);
    return true;
}

static struct span encode_durations(struct writer *writer, const struct profile_path *path)
{
    histogram_write(&path->durations, &writer->scratch);
    return buffer_span(&writer->scratch);
}

static void write_totals(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    bool are_all_complete = true;
    bool are_all_known = true;
    for (size_t i = 0; i < profile->process_count; i++) {
        are_all_complete &= profile->processes[i].complete;
        are_all_known &= profile->processes[i].lost_events_known;
    }
    bool lacks_more = profile->load_state && ((are_all_complete && !profile->complete) ||
                                              (are_all_known && !profile->lost_events_known));
    put_record(writer, CHUNK_PROCESS_TOTALS,
               &(struct process_totals_record){
                   .flags = TOTALS_HAVE_MARGINS | (profile->is_sampled ? TOTALS_SAMPLED : 0u) |
                            (lacks_more ? TOTALS_INCOMPLETE : 0u)});
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        bool is_root = path->parent == PROFILE_NONE;
        put_record(writer, CHUNK_PATH_TOTALS,
                   &(struct path_totals_record){
                       is_root ? 0 : i - path->parent, path->function + 1,
                       is_root ? path->labels : 0, path->calls, path->untimed_calls,
                       path->exclusive, path->inclusive.margins, encode_durations(writer, path)});
    }
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_path *path = profile->functions[i].folded;
        if (path)
            put_record(writer, CHUNK_FOLDED_TOTALS,
                       &(struct folded_totals_record){i + 1, path->calls, path->untimed_calls,
                                                      path->exclusive, path->inclusive,
                                                      encode_durations(writer, path)});
    }
}

static void write_usage(struct writer *writer)
{
    size_t count;
    for (const struct profile_usage *usage = profile_usage(writer->profile, &count); count--;
         usage++) {
        bool has_path = usage->kind <= USAGE_IO;
        if (has_path || !writer->profile->has_rough_peaks)
            put_record(writer, CHUNK_USAGE_TOTALS,
                       &(struct usage_totals_record){
                           usage->kind, (uint32_t)((has_path ? usage->path : usage->function) + 1),
                           has_path ? (uint32_t)(usage->function + 1) : 0, usage->holder_tid,
                           usage->count, usage->bytes, usage->ns, usage->longest_ns,
                           usage->live_bytes, usage->peak_bytes, text_of(usage->name)});
    }
}

/* Returns a number that is the same for the same selection of the same traces. */
static uint64_t digest_of_selection(const struct profile *profile)
{
    uint64_t window[] = {profile->window_from_ns, profile->window_to_ns};
    uint64_t digest = chunk_hash((struct span){window, sizeof window});
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        uint64_t figures[] = {path->depth, path->calls, path->exclusive.raw_ns};
        digest += chunk_hash((struct span){figures, sizeof figures});
    }
    return digest;
}

static void write_rank_times(struct writer *writer)
{
    const struct rank_spreads *all = rank_times_spreads(writer->profile);
    for (size_t i = 0; all && i < all->spreads.count; i++) {
        struct function_spread spread =
            *(struct function_spread *)keyed_table_item(&all->spreads, i);
        spread.function++;
        combined_write_spread(payload_for(writer, CHUNK_COMBINED_SPREADS), &spread);
    }
    for (size_t i = 0; all && i < all->partial_rows.bytes / sizeof(struct rank_row); i++) {
        struct rank_row row = ((const struct rank_row *)(void *)all->partial_rows.data)[i];
        row.function++;
        combined_write_rank_row(payload_for(writer, CHUNK_COMBINED_RANK_ROWS), &row);
    }
}

static void write_processes(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    bool is_cut = profile->load_state && profile->load_state->is_cut;
    uint64_t digest = is_cut ? digest_of_selection(profile) : 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        struct profile_process process = profile->processes[i];
        if (is_cut)
            process.part = (process.part + digest) | 1;
        process.rank.detail = !process.rank.exists || !rank_times_spreads(profile) ? DETAIL_NONE
                              : process.rank.is_partial                            ? DETAIL_OWN_ROWS
                                                        : DETAIL_IN_SPREADS;
        combined_write_process(payload_for(writer, CHUNK_COMBINED_PROCESSES), &process);
    }
}

static bool write_all(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    file_header_write(&writer->chunks.out, FORMAT_VERSION);
    write_processes(writer);
    write_names(writer);
    write_notes(writer);
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        if (process->thread_count &&
            !write_threads(writer, &profile->threads[process->first_thread], process->thread_count))
            return false;
    }
    if (!write_shares(writer))
        return false;
    write_totals(writer);
    write_usage(writer);
    write_rank_times(writer);
    put_record(writer, CHUNK_END, &(struct end_record){0});
    end_chunk(writer);
    return !writer->payload.failed && !writer->scratch.failed;
}

void profile_write_summary(const struct profile *profile, struct buffer *out)
{
    struct writer writer = {.profile = profile, .chunks.out = *out, .zstd = ZSTD_createCCtx()};
    bool ok = writer.zstd && profile->function_count <= LIMIT_ID && write_all(&writer);
    *out = writer.chunks.out;
    out->failed |= !ok;
    ZSTD_freeCCtx(writer.zstd);
    buffer_deinit(&writer.payload);
    buffer_deinit(&writer.scratch);
}
