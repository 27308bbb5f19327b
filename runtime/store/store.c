#include "runtime/store/store.h"

#include "runtime/functions/naming.h"
#include "runtime/platform/text.h"
#include "runtime/state/clock.h"
#include "runtime/state/failure.h"
#include "runtime/state/heap.h"
#include "runtime/state/policy.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/store/journal.h"
#include "runtime/store/metadata.h"
#include "runtime/store/store_modes.h"
#include "runtime/store/summary.h"
#include "runtime/store/thread_list.h"
#include "runtime/store/triggers.h"

struct store store;

void store_give_up(const char *reason)
{
    const char *path = store.has_file ? text_of(&store.file.path) : "a capture";
    recording_fail("write", *path ? path : "the trace", reason);
    store.is_broken = true;
    /* A ring has its events nowhere else. */
    if (store.mode != LIVE_FLIGHT_RECORDER)
        live_area_remove_file();
}

void store_check(int error)
{
    if (heap_has_failed())
        error = OS_ERROR_NO_MEMORY;
    store.is_broken |= live_area_is_lost();
    if (error && !store.is_broken)
        store_give_up(os_error_text(error));
}

void store_check_memory(bool has_memory)
{
    store_check(has_memory ? 0 : OS_ERROR_NO_MEMORY);
}

void store_write_out(void)
{
    struct buffer *out = &store.appended.out;
    store_check_memory(!out->failed);
    if (store.is_broken)
        return;
    if (store.ends_in_checkpoint) {
        store_check(checkpoint_write(&store.area, &store.appended, summary_path_count(),
                                     live_area_header()->journal.head));
        return;
    }
    store_check(store.has_file ? os_write(store.file.descriptor, buffer_span(out)) : 0);
    if (!store.is_broken)
        live_area_header()->trace_bytes = store.start_bytes += out->bytes;
    store.start_chunks = store.appended.sequence;
    store.largest_write_bytes =
        out->bytes > store.largest_write_bytes ? out->bytes : store.largest_write_bytes;
    out->bytes = 0;
}

void store_set_mode(enum live_mode mode)
{
    store.mode = mode;
    store.journaled.events = store.appended.events;
    live_area_header()->mode = mode;
}

bool store_open(void)
{
    store = (struct store){.has_file = settings.mode != MODE_OFF};
    journal_reset();
    store_check(store.has_file ? trace_file_open(&store.file) : 0);
    if (store.is_broken)
        return false;

    struct buffer live_name = {0};
    const char *live_path =
        store.file.is_regular ? text_append(&live_name, "%s" LIVE_SUFFIX, text_of(&store.file.path))
                              : NULL;
    uint64_t trace_id = os_random();
    store.encoder = encoder_create(naming_resolve, NULL);
    store_check_memory(store.encoder && live_area_open(live_path, trace_id) && policy_forget());
    if (!store.is_broken) {
        metadata_open(&store.file, live_path, trace_id, encoder_zstd(store.encoder));
        metadata_put_start(&store.appended);
        if (store.file.is_regular && !run_has_record())
            run_put_record(&store.appended);
        metadata_put_clock(&store.appended);
        metadata_put_news(&store.appended);
        store_write_out();
    }
    buffer_deinit(&live_name);
    if (!store.is_broken && store.has_file)
        trace_file_share_with_run(&store.file);
    if (!store.is_broken && settings.mode == MODE_SUMMARY)
        store_begin_summary();
    if (!store.is_broken && settings.mode == MODE_FLIGHT_RECORDER)
        store_begin_flight_recorder();
    return !store.is_broken;
}

void store_note_run(struct thread *thread)
{
    struct event_block run = encoder_last_run(store.encoder, hook_costs_of(live_area_header()));
    store.start_has_events |= store.mode == LIVE_EVENTS;
    if (store.mode != LIVE_EVENTS && !store.is_broken)
        store_check_memory(store.mode == LIVE_SUMMARY ? summary_add_run(thread, &run)
                                                      : triggers_observe(&run));
}

void store_describe_thread(const struct thread_record *record)
{
    record_write(&store.thread_records, CHUNK_THREADS, record);
}

void store_retire_thread(const struct thread_record *record, struct thread *thread)
{
    if (store.mode == LIVE_SUMMARY && !store.is_broken)
        store_check_memory(summary_retire_thread(record, thread));
    if (store.mode == LIVE_FLIGHT_RECORDER && thread)
        triggers_forget_thread(thread);
}

void store_put_open_events(struct chunk_writer *writer)
{
    thread_list_finish_chunk(store.encoder, writer, store.mode != LIVE_SUMMARY);
    metadata_put_buffer(writer, CHUNK_THREADS, &store.thread_records);
}

void store_put_all_news(struct chunk_writer *writer)
{
    if (metadata_clock_is_due())
        metadata_put_clock(writer);
    metadata_put_news(writer);
    store_put_open_events(writer);
}

static void flush_events(void)
{
    store_put_all_news(&store.appended);
    store_write_out();
    uint64_t next_bytes = store.start_bytes + 2 * store.largest_write_bytes;
    if (!store.is_broken && store.has_file && this_process.recording_state == RECORDING_ON &&
        settings.max_bytes && next_bytes + CHECKPOINT_AREA_LEAST_BYTES > settings.max_bytes)
        store_begin_summary();
}

void store_look_for_harm(void)
{
    if (store.has_file && !store.is_broken)
        trace_file_look_for_harm(&store.file);
}

void store_flush(void)
{
    static void (*const flushes[])(void) = {[LIVE_EVENTS] = flush_events,
                                            [LIVE_SUMMARY] = store_flush_summary,
                                            [LIVE_FLIGHT_RECORDER] = store_flush_flight_recorder};
    if (!store.is_broken)
        flushes[store.mode]();
}

void store_finish(uint64_t end_ticks)
{
    if (store.is_broken)
        return;
    if (store.mode == LIVE_FLIGHT_RECORDER)
        store_finish_flight_recorder();
    else if (store.mode == LIVE_SUMMARY)
        store_finish_summary(end_ticks);
    metadata_put_clock(&store.appended);
    if (this_process.recording_state != RECORDING_FAILED)
        metadata_put_record(&store.appended, CHUNK_END, &(struct end_record){end_ticks});
    store_write_out();
    if (store.is_broken)
        return;
    store.mode = LIVE_EVENTS;
    live_area_set_flag(LIVE_LEFT, true);
    live_area_remove_file();
}

int store_move(const char *path)
{
    if (!store.has_file || store.is_broken)
        return OS_ERROR_NO_DATA;
    struct buffer live_name = {0};
    struct buffer old_path = {0};
    text_append(&old_path, "%s", text_of(&store.file.path));
    int error = trace_file_move(&store.file, path);
    if (!error) {
        error = live_area_move_file(
            text_append(&live_name, "%s" LIVE_SUFFIX, text_of(&store.file.path)));
        if (error)
            trace_file_move(&store.file, text_of(&old_path));
    }
    buffer_deinit(&live_name);
    buffer_deinit(&old_path);
    return error;
}
