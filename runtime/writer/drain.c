#include "runtime/writer/drain.h"

#include "core/format/slot.h"
#include "runtime/capture/captures.h"
#include "runtime/functions/naming.h"
#include "runtime/functions/selection.h"
#include "runtime/patch/patcher.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/store/store.h"
#include "runtime/store/store_modes.h"
#include "runtime/store/summary.h"
#include "runtime/store/thread_list.h"
#include "runtime/store/triggers.h"
#include "runtime/threads/abandoned.h"
#include "runtime/writer/tiny.h"
#include "runtime/writer/untraced_threads.h"

static struct drain {
    struct thread *in_chunk;
    uint64_t retirements;
    bool has_ended, is_muted, was_unmuted;
} drain;

bool drain_open(void)
{
    drain = (struct drain){.retirements = modules_retirements()};
    naming_reset();
    untraced_threads_reset();
    tiny_forget(true);
    patcher_reset();
    return store_open();
}

bool drain_is_open(void)
{
    return !store.is_broken && !drain.has_ended;
}

void drain_mute(bool is_muted)
{
    drain.is_muted = is_muted;
    drain.was_unmuted |= !is_muted;
}

/* Slots are given back only once they are stored, so that a crash at any moment loses none. */
void drain_flush(void)
{
    store_flush();
    for (; !store.is_broken && drain.in_chunk;
         drain.in_chunk = drain.in_chunk->writer.next_in_chunk) {
        drain.in_chunk->writer.is_in_chunk = false;
        ring_buffer_mark_written(drain.in_chunk);
    }
}

static void describe(struct thread *thread)
{
    struct thread_record record = thread_list_record_of(thread);
    store_describe_thread(&record);
    thread->writer.is_announced = true;
}

static void prepare_run(struct thread *thread)
{
    if (!thread->writer.is_announced && !drain.is_muted)
        describe(thread);
    if (encoder_is_full(store.encoder))
        drain_flush();
    thread->writer.stream.horizon_ticks = clock_ticks();
}

static void note_run(struct thread *thread, enum encoder_status status)
{
    if (status != ENCODER_OK && !store.is_broken)
        store_give_up(status == ENCODER_NO_MEMORY ? "out of memory"
                                                  : "the program overwrote the tracer's memory");
    thread->writer.is_absent = drain.is_muted;
    if (drain.is_muted)
        encoder_drop_last_run(store.encoder);
    else
        store_note_run(thread);
    if (!thread->writer.is_in_chunk) {
        thread->writer.is_in_chunk = true;
        thread->writer.next_in_chunk = drain.in_chunk;
        drain.in_chunk = thread;
    }
}

void drain_add_slots(struct thread *thread, const uint64_t *slots, uint32_t count)
{
    for (uint32_t taken = 0; taken < count && !store.is_broken;) {
        prepare_run(thread);
        note_run(thread,
                 encoder_add_slots(store.encoder, &thread->writer.stream, slots, count, &taken));
    }
}

static void add_slot(struct thread *thread, uint64_t slot)
{
    drain_add_slots(thread, &slot, 1);
}

void drain_add_idle(struct thread *thread, struct idle_stretch idle)
{
    prepare_run(thread);
    bool is_absent = thread->writer.is_absent;
    uint32_t depth = thread->writer.stream.depth;
    thread->writer.stream.depth = is_absent ? 0 : depth;
    note_run(thread, encoder_add_idle(store.encoder, &thread->writer.stream, idle));
    thread->writer.stream.depth = depth;
    thread->writer.is_absent = is_absent || idle.suspends;
}

void drain_report_dropped(struct thread *thread)
{
    uint64_t events =
        thread->live->dropped_events ? atomic_exchange(&thread->live->dropped_events, 0) : 0;
    if (events)
        add_slot(thread, slot_untimed(SLOT_GAP, events));
}

/* Threads need these answers to go on, and so get them also in the middle of long work. */
static void answer_quick_request(void)
{
    os_follow_program(false);
    live_area_answer_fault();
    store_check(0);
    const struct request *request = mailbox_peek();
    if (request && !request->drain_first)
        mailbox_answer();
}

/* Takes at most a chunk's worth. The ring buffer is read after the cursor, so it is at least as
 * new. */
static void take_slots(struct thread *thread, uint32_t cursor)
{
    if (thread->writer.stream.position == cursor)
        return;
    uint64_t block = thread->buffer.block;
    const uint64_t *ring_buffer = (const uint64_t *)live_block_offset(block);
    uint32_t slots = (uint32_t)live_block_items(block);
    struct hook_costs costs = hook_costs_of(live_area_header());
    prepare_run(thread);
    struct encoder_stream before = thread->writer.stream;
    enum encoder_status status = encoder_add_run(store.encoder, &thread->writer.stream, ring_buffer,
                                                 slots, captures_limit(thread, cursor));
    struct event_block run = encoder_last_run(store.encoder, costs);
    if (status == ENCODER_OK && thread->writer.stream.position != before.position)
        captures_observe(thread, &run);
    note_run(thread, status);
    if (settings.tiny != TINY_TIME)
        tiny_observe(&thread->writer.stream, &before, ring_buffer, slots, costs);
    answer_quick_request();
}

static void notice_retired_modules(void)
{
    if (store.is_broken || drain.retirements == modules_retirements())
        return;
    drain.retirements = modules_retirements();
    encoder_forget_addresses(store.encoder);
    tiny_forget(false);
}

void drain_queued(void)
{
    answer_quick_request();
    notice_retired_modules();
    for (struct thread *thread = threads_take_queue(), *next; thread; thread = next) {
        next = thread->next_in_queue;
        if (drain_is_open() && thread->status != THREAD_FREE)
            take_slots(thread, live_cursor(thread->live->state));
        if (encoder_is_full(store.encoder) || (!next && drain.in_chunk))
            drain_flush();
        thread->is_queued = false;
        /* It may have filled its ring buffer again, and found itself still in the queue. */
        uint32_t pending = live_cursor(thread->live->state) - thread->writer.stream.position;
        if (this_process.recording_state == RECORDING_ON && thread->status != THREAD_FREE &&
            pending >= (thread->buffer.is_waiting ? 1 : DRAIN_SLOTS))
            thread_ask_for_drain(thread);
    }
}

void drain_thread(struct thread *thread)
{
    uint32_t cursor = live_cursor(thread->live->state);
    while (!store.is_broken && thread->writer.stream.position != cursor)
        take_slots(thread, cursor);
}

static void release(struct thread *thread)
{
    struct thread_record record = thread_list_record_of(thread);
    if (thread->writer.is_announced)
        store_retire_thread(&record, thread);
    captures_release_thread(thread);
    thread_release(thread);
}

/* The ids are taken before the ring buffers are drained, so the last events of these fibers have
 * been replayed. */
static void forget_fibers(struct buffer ids)
{
    for (size_t i = 0; i < ids.bytes / sizeof(uint64_t); i++) {
        uint64_t id = ((const uint64_t *)ids.data)[i];
        if (store.mode == LIVE_SUMMARY)
            summary_forget_fiber(id);
        if (store.mode == LIVE_FLIGHT_RECORDER)
            triggers_forget_fiber(id);
    }
    buffer_deinit(&ids);
}

void drain_all(void)
{
    if (!drain_is_open())
        return;
    notice_retired_modules();
    live_area_header()->alive_ticks = clock_ticks();
    struct buffer abandoned_ids = abandoned_take();
    struct thread *gone = NULL;
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        uint32_t status = thread->status;
        if (status == THREAD_FREE)
            continue;
        bool is_gone = status == THREAD_EXITING && !os_thread_exists(thread->live->os_id);
        uint32_t start = thread->writer.stream.position;
        drain_thread(thread);
        if (this_process.recording_state == RECORDING_ON && status == THREAD_RUNNING &&
            thread->writer.stream.position != start)
            ring_buffer_touch(thread, thread->writer.stream.position - start);
        if (is_gone) {
            drain_report_dropped(thread);
            if (thread->writer.stream.depth && !thread->writer.is_absent)
                drain_add_idle(thread, (struct idle_stretch){.suspends = true});
            thread->live->flags |= THREAD_ENDED;
            /* Threads that come and go during a pause would make the trace grow. */
            if (thread->writer.is_announced)
                describe(thread);
            untraced_threads_drop(thread->live->os_id);
            thread->writer.next_gone = gone;
            gone = thread;
        }
    }
    drain_flush();
    forget_fibers(abandoned_ids);
    for (struct thread *next; gone && !store.is_broken; gone = next) {
        next = gone->writer.next_gone;
        release(gone);
    }
}

static void report_untraced(const struct thread_record *record)
{
    if (drain.is_muted)
        return;
    store_describe_thread(record);
    store_retire_thread(record, NULL);
}

void drain_survey_threads(void)
{
    if (!drain_is_open() || !store.has_file)
        return;
    untraced_threads_count(false, report_untraced);
    thread_list_note_quiet_threads();
}

static void close_last_gap(struct thread *thread)
{
    uint64_t state = thread->live->state;
    if (live_cursor(state) == thread->writer.stream.position &&
        live_depth(state) < thread->writer.stream.depth && !thread->writer.is_absent)
        add_slot(thread, slot_untimed(SLOT_DEPTH, live_depth(state)));
    struct idle_stretch quiet = thread_list_measure_quiet(thread);
    if (quiet.until_ticks)
        drain_add_idle(thread, quiet);
    struct live_thread *live = thread->live;
    uint64_t cpu_ns = os_thread_cpu_ns(live->os_id);
    if (cpu_ns)
        live->cpu_ns = cpu_ns;
    os_thread_name(live->os_id, live->name);
}

/* The thread that exits has been waiting for the writer, which its open calls must not pay for. */
static void pause_until(struct thread *thread, uint64_t end_ticks)
{
    if (!thread->writer.stream.depth || thread->writer.is_absent ||
        end_ticks <= thread->writer.stream.ticks)
        return;
    uint64_t stall_ticks = end_ticks - thread->writer.stream.ticks;
    drain_add_idle(thread, (struct idle_stretch){.stall_ticks = stall_ticks});
    /* Or a later event would count the same time again, as waiting. */
    thread->cpu_read_ticks += stall_ticks;
}

static void put_last_words(void)
{
    untraced_threads_count(true, report_untraced);
    if (drain.was_unmuted) {
        selection_report_unused_patterns(store.file.descriptor);
        triggers_report();
    } else {
        message_post(TO_TRACE, "recording was paused for the whole run; begin it with "
                               "trace_start() or trace-ctl start");
    }
}

void drain_finish(uint64_t caller)
{
    unsigned recording = RECORDING_ON;
    atomic_compare_exchange_strong(&this_process.recording_state, &recording, RECORDING_FINISHED);
    if (!drain.has_ended)
        store_look_for_harm();
    drain_all();
    if (store.is_broken)
        return;
    struct thread *exiting = NULL;
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE)
            continue;
        if (thread->live->os_id == caller)
            drain_thread(exiting = thread);
        else if (drain.has_ended)
            continue;
        else if (thread->status == THREAD_RUNNING)
            close_last_gap(thread);
        drain_report_dropped(thread);
        thread->live->flags |= thread->status == THREAD_EXITING ? THREAD_ENDED : 0;
        describe(thread);
    }
    uint64_t end_ticks = clock_ticks();
    if (exiting && !drain.has_ended && !store.is_broken)
        pause_until(exiting, end_ticks);
    if (!drain.has_ended && store.has_file)
        put_last_words();
    drain_flush();
    store_finish(end_ticks);
    drain.has_ended = true;
}
