#include "runtime/store/store.h"

#include "runtime/platform/text.h"
#include "runtime/state/clock.h"
#include "runtime/state/failure.h"
#include "runtime/state/heap.h"
#include "runtime/state/policy.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"
#include "runtime/store/store_modes.h"

enum { AMPLE_WRITE_BYTES = 256 << 10 };

void store_give_up(struct store *store, const char *reason)
{
    const char *path = store->has_file ? text_of(&store->file.path) : "a capture";
    recording_fail("write", *path ? path : "the trace", reason);
    store->is_broken = true;
    /* A flight recorder has its events only in the live file, so that file must stay. */
    if (store->mode != LIVE_FLIGHT_RECORDER)
        live_area_remove_file();
}

void store_check(struct store *store, int error)
{
    if (heap_has_failed())
        error = OS_ERROR_NO_MEMORY;
    store->is_broken |= live_area_is_lost();
    if (error && !store->is_broken)
        store_give_up(store, os_error_text(error));
}

void store_check_memory(struct store *store, bool has_memory)
{
    store_check(store, has_memory ? 0 : OS_ERROR_NO_MEMORY);
}

void store_write_out(struct store *store)
{
    struct buffer *out = &store->appended.out;
    store_check_memory(store, !out->failed);
    if (store->is_broken)
        return;
    if (store->ends_in_checkpoint) {
        store_check(store, checkpoint_write(&store->checkpoints, &store->metadata, &store->appended,
                                            summary_path_count(&store->summary),
                                            live_area_header()->journal.head));
        return;
    }
    store_check(store, store->has_file ? os_write(store->file.descriptor, buffer_span(out)) : 0);
    if (!store->is_broken)
        live_area_header()->trace_bytes = store->start_bytes += out->bytes;
    store->start_chunks = store->appended.sequence;
    store->largest_write_bytes =
        out->bytes > store->largest_write_bytes ? out->bytes : store->largest_write_bytes;
    out->bytes = 0;
}

void store_set_mode(struct store *store, enum live_mode mode)
{
    store->mode = mode;
    store->journaled.events = store->appended.events;
    live_area_header()->mode = mode;
}

bool store_open(struct store *store, struct open_chunk *chunk, struct naming *naming)
{
    store->has_file = settings.mode != MODE_OFF;
    store_check(store, store->has_file ? trace_file_open(&store->file) : 0);
    if (store->is_broken)
        return false;

    struct buffer live_name = {0};
    const char *live_path = store->file.is_regular ? text_append(&live_name, "%s" LIVE_SUFFIX,
                                                                 text_of(&store->file.path))
                                                   : NULL;
    uint64_t trace_id = os_random();
    store_check_memory(store,
                       chunk->encoder && live_area_open(live_path, trace_id) && policy_forget());
    if (!store->is_broken) {
        metadata_init(&store->metadata, &store->file, live_path, trace_id, naming,
                      encoder_zstd(chunk->encoder));
        metadata_put_start(&store->metadata, &store->appended);
        if (store->file.is_regular && !run_has_record())
            run_put_record(&store->appended);
        metadata_put_clock(&store->metadata, &store->appended);
        metadata_put_new(&store->metadata, &store->appended);
        store_write_out(store);
    }
    buffer_deinit(&live_name);
    if (!store->is_broken && store->has_file)
        trace_file_share_with_run(&store->file);
    if (!store->is_broken && settings.mode == MODE_SUMMARY)
        store_begin_summary(store, chunk);
    if (!store->is_broken && settings.mode == MODE_FLIGHT_RECORDER)
        store_begin_flight_recorder(store);
    return !store->is_broken;
}

void store_note_run(struct store *store, struct encoder *encoder, struct thread *thread,
                    struct run_sums *sums)
{
    store->start_has_events |= store->mode == LIVE_EVENTS;
    if (store->is_broken || (store->mode != LIVE_SUMMARY && !store_has_triggers(store)))
        return;
    struct event_block run = encoder_last_run(encoder, hook_costs_of(live_area_header()));
    store_check_memory(store, store->mode == LIVE_SUMMARY
                                  ? summary_add_run(&store->summary, thread, &run, sums)
                                  : triggers_observe(&store->triggers, &run));
}

bool store_has_triggers(const struct store *store)
{
    return store->mode == LIVE_FLIGHT_RECORDER && triggers_are_set();
}

/* One write serves several delivered chunks. Writes grow by only one chunk at a time, because
 * flush_events foresees the next by the largest so far. */
bool store_needs_flush(const struct store *store, const struct open_chunk *chunk)
{
    size_t bytes = chunk->delivered.out.bytes;
    return encoder_is_full(chunk->encoder) || bytes >= AMPLE_WRITE_BYTES ||
           bytes > store->largest_write_bytes;
}

void store_retire_thread(struct store *store, const struct thread_record *record,
                         struct thread *thread)
{
    if (store->mode == LIVE_SUMMARY && !store->is_broken)
        store_check_memory(store, summary_retire_thread(&store->summary, record, thread));
    if (store->mode == LIVE_FLIGHT_RECORDER && thread)
        triggers_forget_thread(&store->triggers, thread);
}

void store_forget_fiber(struct store *store, uint64_t stack_id)
{
    if (store->mode == LIVE_SUMMARY)
        summary_forget_fiber(&store->summary, stack_id);
    if (store->mode == LIVE_FLIGHT_RECORDER)
        triggers_forget_fiber(&store->triggers, stack_id);
}

void store_put_events(struct store *store, struct open_chunk *chunk, struct chunk_writer *chunks)
{
    open_chunk_put_events(chunk, chunks, store->mode != LIVE_SUMMARY);
    metadata_put_buffer(&store->metadata, chunks, CHUNK_THREADS, &chunk->thread_records);
}

void store_put_metadata_and_events(struct store *store, struct open_chunk *chunk,
                                   struct chunk_writer *chunks)
{
    if (metadata_clock_is_due(&store->metadata))
        metadata_put_clock(&store->metadata, chunks);
    metadata_put_new(&store->metadata, chunks);
    store_put_events(store, chunk, chunks);
}

/* A trace that is about to pass TRACE_MAX_SIZE goes on as a summary. */
static void flush_events(struct store *store, struct open_chunk *chunk)
{
    store_put_metadata_and_events(store, chunk, &store->appended);
    store_write_out(store);
    uint64_t next_bytes = store->start_bytes + 2 * store->largest_write_bytes;
    if (!store->is_broken && store->has_file && this_process.recording_state == RECORDING_ON &&
        settings.max_bytes && next_bytes + CHECKPOINT_AREA_LEAST_BYTES > settings.max_bytes)
        store_begin_summary(store, chunk);
}

void store_look_for_harm(struct store *store)
{
    if (store->has_file && !store->is_broken)
        trace_file_look_for_harm(&store->file);
}

void store_flush(struct store *store, struct open_chunk *chunk)
{
    if (store->is_broken)
        return;
    if (store->mode == LIVE_FLIGHT_RECORDER)
        store_flush_flight_recorder(store, chunk);
    else if (store->mode == LIVE_SUMMARY)
        store_flush_summary(store, chunk);
    else
        flush_events(store, chunk);
}

void store_finish(struct store *store, struct open_chunk *chunk, uint64_t end_ticks)
{
    if (store->is_broken)
        return;
    if (store->mode == LIVE_FLIGHT_RECORDER)
        store_finish_flight_recorder(store, chunk);
    else if (store->mode == LIVE_SUMMARY)
        store_finish_summary(store, chunk);
    metadata_put_clock(&store->metadata, &store->appended);
    if (this_process.recording_state != RECORDING_FAILED)
        metadata_put_record(&store->metadata, &store->appended, CHUNK_END,
                            &(struct end_record){end_ticks});
    store_write_out(store);
    if (store->is_broken)
        return;
    store->mode = LIVE_EVENTS;
    live_area_set_flag(LIVE_LEFT, true);
    live_area_remove_file();
}

int store_move(struct store *store, const char *path)
{
    if (!store->has_file || store->is_broken)
        return OS_ERROR_NO_DATA;
    struct buffer live_name = {0};
    struct buffer old_path = {0};
    text_append(&old_path, "%s", text_of(&store->file.path));
    int error = trace_file_move(&store->file, path);
    if (!error) {
        error = live_area_move_file(
            text_append(&live_name, "%s" LIVE_SUFFIX, text_of(&store->file.path)));
        if (error)
            trace_file_move(&store->file, text_of(&old_path));
    }
    buffer_deinit(&live_name);
    buffer_deinit(&old_path);
    return error;
}
