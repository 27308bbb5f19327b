#include "tools/analysis/recover/recovery.h"

#include <stdlib.h>
#include <string.h>

#include "core/format/slot.h"
#include "tools/analysis/recover/live_functions.h"
#include "tools/analysis/recover/slot_check.h"

enum { COPY_SLOTS = 1 << 16, LARGEST_BUFFER_ORDER = 31 };

enum outcome { RECOVERED, DETACHED, DAMAGED, OUT_OF_MEMORY };

struct recoverer {
    struct trace_file *file;
    struct tally *tally;
    struct live_file live;
    struct live_functions functions;
    struct keyed_table *threads;
    struct buffer *kept;
    struct encoder *encoder;
    struct chunk_writer writer;
    uint64_t *slots;         /* a circular copy of part of a thread's ring buffer */
    struct slot_check check; /* of the thread at hand */
};

static bool copy_slots(struct recoverer *recoverer, uint64_t ring_buffer, uint32_t position,
                       uint32_t count)
{
    uint64_t buffer_slots = live_block_items(ring_buffer);
    uint64_t period = buffer_slots < COPY_SLOTS ? buffer_slots : COPY_SLOTS;
    while (count) {
        uint64_t until_wrap = period - position % period;
        uint32_t part = count < until_wrap ? count : (uint32_t)until_wrap;
        uint64_t offset =
            live_block_offset(ring_buffer) + position % buffer_slots * sizeof(uint64_t);
        if (!live_file_read(&recoverer->live, offset, recoverer->slots + position % COPY_SLOTS,
                            part * sizeof(uint64_t)))
            return false;
        position += part;
        count -= part;
    }
    return true;
}

static bool replay_encoded(struct recoverer *recoverer)
{
    struct buffer *out = &recoverer->writer.out;
    out->bytes = 0;
    if (encoder_finish_chunk(recoverer->encoder, hook_costs_of(&recoverer->live.header),
                             &recoverer->writer) != ENCODER_OK)
        return false;
    struct scanned_chunk chunk = {.number = recoverer->file->scanner.next_number};
    if (out->bytes == 0 || !chunk_header_read(out->data, &chunk.header))
        return true;
    chunk.payload = (struct span){out->data + CHUNK_HEADER_BYTES, chunk.header.stored_bytes};
    if (recoverer->kept)
        buffer_put(recoverer->kept, out->data, out->bytes);
    return tally_add_chunk(recoverer->tally, &chunk);
}

/* Checks that the thread's slots from `position` on are still in its ring buffer. A slot is reused
 * only after `written` has passed it. If that has not happened by the end of a copy, the copy is
 * good even though the process runs. If it has, the trace has grown since it was read. */
static enum outcome check_attached(struct recoverer *recoverer, uint64_t offset,
                                   const struct live_thread *thread, uint32_t position)
{
    struct live_thread now;
    if (!live_file_read(&recoverer->live, offset, &now, sizeof now))
        return DAMAGED;
    bool is_attached = now.id == thread->id && now.ring_buffer == thread->ring_buffer &&
                       position - now.written <= UINT32_MAX / 2;
    return is_attached ? RECOVERED : DETACHED;
}

/* Fused calls are checked as the single calls that they stand for. */
static bool is_sound(struct recoverer *recoverer, uint64_t slot)
{
    if (!slot_is_fused(slot))
        return slot_check_next(&recoverer->check, slot);
    struct fused_calls calls;
    bool ok =
        live_functions_find_fused(&recoverer->functions, slot_fused_id(slot), &calls) &&
        slot_check_next(&recoverer->check, slot_untimed(SLOT_DEPTH, slot_counted_depth(slot)));
    for (uint32_t i = 0; ok && i < calls.count; i++)
        ok = slot_check_next(&recoverer->check, slot_untimed(SLOT_CALL, calls.events[i]));
    return ok;
}

/* Returns how many of the copied slots come before the first one that cannot be right. */
static uint32_t count_sound(struct recoverer *recoverer, uint32_t position, uint32_t count)
{
    uint32_t sound = 0;
    while (sound < count && is_sound(recoverer, recoverer->slots[(position + sound) % COPY_SLOTS]))
        sound++;
    return sound;
}

static enum outcome encode_copy(struct recoverer *recoverer, struct encoder_stream *stream,
                                uint32_t count)
{
    uint32_t first = stream->position, end = first + count_sound(recoverer, first, count);
    enum encoder_status status = ENCODER_OK;
    while (status == ENCODER_OK && stream->position != end) {
        status = encoder_add_run(recoverer->encoder, stream, recoverer->slots, COPY_SLOTS, end);
        bool ran_out_of_ids = recoverer->functions.last_id >= LIMIT_ID;
        if ((status == ENCODER_NO_MEMORY && !ran_out_of_ids) || !replay_encoded(recoverer))
            return OUT_OF_MEMORY;
    }
    for (uint32_t at = first; recoverer->functions.suspect_addresses.count && at != end; at++)
        live_functions_count_use(&recoverer->functions,
                                 slot_check_address(recoverer->slots[at % COPY_SLOTS]));
    if (recoverer->check.entered.failed)
        return OUT_OF_MEMORY;
    return status == ENCODER_OK && end - first == count ? RECOVERED : DAMAGED;
}

static enum outcome encode_slots(struct recoverer *recoverer, uint64_t offset,
                                 const struct live_thread *thread, struct encoder_stream *stream)
{
    uint32_t cursor = live_cursor(thread->state);
    enum outcome outcome = check_attached(recoverer, offset, thread, stream->position);
    if (outcome != RECOVERED || cursor == stream->position)
        return outcome;
    uint64_t ring_buffer = thread->ring_buffer;
    if (live_block_offset(ring_buffer) == 0 || live_block_offset(ring_buffer) > INT64_MAX ||
        live_block_items(ring_buffer) > (uint64_t)1 << LARGEST_BUFFER_ORDER ||
        cursor - stream->position > live_block_items(ring_buffer))
        return DAMAGED;

    while (stream->position != cursor) {
        uint32_t left = cursor - stream->position;
        uint32_t count = left < COPY_SLOTS ? left : COPY_SLOTS;
        if (!copy_slots(recoverer, ring_buffer, stream->position, count))
            return DAMAGED;
        outcome = check_attached(recoverer, offset, thread, stream->position);
        if (outcome == RECOVERED)
            outcome = encode_copy(recoverer, stream, count);
        if (outcome != RECOVERED)
            return outcome;
    }
    return RECOVERED;
}

static enum outcome add_slot(struct recoverer *recoverer, struct encoder_stream *stream,
                             uint64_t slot)
{
    enum encoder_status status = encoder_add_slot(recoverer->encoder, stream, slot);
    if (!replay_encoded(recoverer) || status == ENCODER_NO_MEMORY)
        return OUT_OF_MEMORY;
    return status == ENCODER_OK ? RECOVERED : DAMAGED;
}

static enum outcome recover_events(struct recoverer *recoverer, uint64_t offset,
                                   const struct live_thread *thread)
{
    const struct thread_tally *tally =
        keyed_table_find(&recoverer->tally->threads, KEY_OF_ID(thread->id));
    if (tally && tally->last_run.broken)
        return DETACHED;
    struct encoder_stream stream = {.thread = thread->id};
    bool is_resumed = !tally || tally_resume_stream(recoverer->tally, &tally->last_run, &stream);
    stream.has_wait_kinds = thread->has_wait_kinds;
    recoverer->check = (struct slot_check){.epoch = stream.epoch, .depth = stream.depth};
    enum outcome outcome =
        is_resumed ? encode_slots(recoverer, offset, thread, &stream) : OUT_OF_MEMORY;
    /* The latest exits of untimed calls have no slots yet, and neither has a gap that is still
     * open. Both are added here. */
    if (outcome == RECOVERED && live_depth(thread->state) < stream.depth)
        outcome = add_slot(recoverer, &stream, slot_untimed(SLOT_DEPTH, live_depth(thread->state)));
    if (outcome == RECOVERED &&
        !slot_check_stack(&recoverer->check, stream.depth, &recoverer->live, offset, thread))
        outcome = DAMAGED;
    if (outcome == RECOVERED && thread->dropped_events)
        outcome = add_slot(recoverer, &stream, slot_untimed(SLOT_GAP, thread->dropped_events));
    slot_check_deinit(&recoverer->check);
    encoder_stream_deinit(&stream);
    return outcome;
}

static bool update_record(struct catalog *catalog, const struct live_thread *thread,
                          const struct thread_record *earlier)
{
    struct thread_record record = {
        .id = thread->id,
        .os_id = thread->os_id,
        .flags = thread->flags,
        .cpu_ns = thread->cpu_ns,
        .repairs = thread->repairs,
        .stray_exits = thread->stray_exits,
        .switches = thread->switches,
        .guesses = thread->guesses,
        .name = {thread->name, strnlen(thread->name, sizeof thread->name)},
    };
    if (thread->given_name[0])
        record.name = (struct span){thread->given_name,
                                    strnlen(thread->given_name, sizeof thread->given_name)};
    if (earlier && record.name.bytes == 0)
        record.name = earlier->name;
    if (earlier && record.cpu_ns < earlier->cpu_ns)
        record.cpu_ns = earlier->cpu_ns;
    if (earlier) {
        record.read_ticks = earlier->read_ticks;
        record.accounted_ns = earlier->accounted_ns;
        record.pooled_ns = earlier->pooled_ns;
    }
    return catalog_add(catalog, CHUNK_THREADS, &record) == DECODER_OK;
}

/* A summary merges an ended thread into the row for its name before the thread's record in the live
 * file is freed, so such a record must not count again. */
static bool has_ended(const struct recoverer *recoverer, const struct live_thread *thread)
{
    const struct thread_tally *tally =
        keyed_table_find(&recoverer->tally->threads, KEY_OF_ID(thread->id));
    bool is_folded =
        recoverer->file->totals.exist && thread->flags & THREAD_ENDED && thread->written && !tally;
    return is_folded || trace_file_has_ended_thread(recoverer->file, thread->id,
                                                    tally ? tally->last_chunk : UINT64_MAX);
}

static enum outcome recover_thread(struct recoverer *recoverer, uint64_t offset)
{
    struct live_thread thread;
    if (!live_file_read(&recoverer->live, offset, &thread, sizeof thread))
        return DAMAGED;
    if (thread.id == 0 || has_ended(recoverer, &thread))
        return RECOVERED;
    if (keyed_table_find(recoverer->threads, KEY_OF_ID(thread.id)))
        return DAMAGED;
    struct catalog *catalog = &recoverer->file->catalog;
    struct recovered_thread *recovered = keyed_table_put(recoverer->threads, KEY_OF_ID(thread.id));
    if (!recovered ||
        !update_record(catalog, &thread, keyed_table_find(&catalog->threads, KEY_OF_ID(thread.id))))
        return OUT_OF_MEMORY;
    bool is_paused = recoverer->live.header.flags & LIVE_PAUSED;
    enum outcome outcome = is_paused ? RECOVERED : recover_events(recoverer, offset, &thread);
    recovered->is_whole = outcome == RECOVERED;
    if (thread.quiet_cursor == live_cursor(thread.state) &&
        thread.quiet_share <= LIVE_SHARE_PARTS + 1) {
        recovered->quiet_share = thread.quiet_share;
        if (thread.quiet_preempted_share <= LIVE_SHARE_PARTS + 1)
            recovered->quiet_preempted_share = thread.quiet_preempted_share;
    }
    return outcome;
}

/* Counts the threads that are in the trace but not in the live file, although they have not ended.
 * A thread leaves the live file only after the trace says that it ended, so their last events are
 * missing. */
static uint64_t count_vanished_threads(const struct recoverer *recoverer)
{
    uint64_t count = 0;
    for (size_t i = 0; i < recoverer->tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&recoverer->tally->threads, i);
        uint32_t id = thread->last_run.thread;
        count += !trace_file_has_ended_thread(recoverer->file, id, thread->last_chunk) &&
                 !keyed_table_find(recoverer->threads, KEY_OF_ID(id));
    }
    return count;
}

static bool recover_threads(struct recoverer *recoverer, struct recovery *recovery)
{
    struct buffer offsets = {0};
    recovery->is_damaged |= !live_file_list(&recoverer->live, recoverer->live.header.first_thread,
                                            0, offsetof(struct live_thread, next), &offsets);
    enum outcome outcome = offsets.failed ? OUT_OF_MEMORY : RECOVERED;
    struct cursor list = cursor_over(buffer_span(&offsets));
    while (list.left && outcome != OUT_OF_MEMORY) {
        outcome = recover_thread(recoverer, cursor_fixed(&list, sizeof(uint64_t)));
        recovery->is_damaged |= outcome == DAMAGED;
        recovery->detached_threads += outcome == DETACHED;
    }
    buffer_deinit(&offsets);
    recovery->is_damaged |= live_functions_suspect_damage(&recoverer->functions);
    recovery->detached_threads += count_vanished_threads(recoverer);
    return outcome != OUT_OF_MEMORY;
}

static bool is_journal_damaged(const struct continuation *continuation)
{
    const struct scanner_damage *damage = &continuation->scanner.damage;
    return continuation->lacks_journal || damage->unsound_bytes || damage->torn_bytes;
}

bool recovery_run(struct recovery *recovery, struct trace_file *file, struct tally *tally,
                  struct buffer *kept)
{
    struct recoverer recoverer = {
        .file = file, .tally = tally, .threads = &recovery->threads, .kept = kept};
    bool found = live_file_open(&recoverer.live, file);
    *recovery = (struct recovery){.found = found,
                                  .unusable = recoverer.live.unusable,
                                  .threads = KEYED_TABLE_OF(struct recovered_thread)};
    if (!found)
        return true;
    recovery->has_writer = recoverer.live.has_writer;
    recovery->is_partial = recoverer.live.header.flags & LIVE_PARTIAL;
    recovery->is_ahead =
        !file->has_area &&
        recoverer.live.header.trace_bytes > file->scanner.read_bytes - file->scanner.trailing_bytes;
    recovery->alive_ticks = recoverer.live.header.alive_ticks;
    recovery->is_damaged =
        !live_functions_init(&recoverer.functions, &recoverer.live, &file->catalog, &tally->tree) ||
        is_journal_damaged(&file->continuation);
    recoverer.functions.trace_path = file->name;
    if (recoverer.functions.last_id < tally->sums.last_function)
        recoverer.functions.last_id = tally->sums.last_function;

    uint64_t events_earlier = tally->events;
    uint64_t malformed_earlier = tally->malformed_chunks;
    recoverer.writer.events =
        tally->events_written > file->events_written ? tally->events_written : file->events_written;
    recoverer.encoder = encoder_create(live_functions_resolve, &recoverer.functions);
    if (recoverer.encoder) {
        encoder_accept_fused_calls(recoverer.encoder, live_functions_find_fused);
        encoder_take_value_costs(recoverer.encoder, &recoverer.live.header);
    }
    recoverer.slots = calloc(COPY_SLOTS, sizeof *recoverer.slots);
    bool done = recoverer.encoder && recoverer.slots && recover_threads(&recoverer, recovery) &&
                !recoverer.functions.out_of_memory && !(kept && kept->failed);
    recovery->events = tally->events - events_earlier;
    /* A run that stopped at a bad slot shows damage in the live file, and must not count as damage
     * in the trace. */
    tally->malformed_chunks = malformed_earlier;

    free(recoverer.slots);
    encoder_destroy(recoverer.encoder);
    buffer_deinit(&recoverer.writer.out);
    live_functions_deinit(&recoverer.functions);
    live_file_close(&recoverer.live);
    return done;
}

void recovery_deinit(struct recovery *recovery)
{
    keyed_table_deinit(&recovery->threads);
}
