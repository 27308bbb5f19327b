#include "runtime/writer/finish.h"

#include "core/format/slot.h"
#include "runtime/functions/selection.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/this_process.h"
#include "runtime/store/thread_list.h"
#include "runtime/writer/drain.h"
#include "runtime/writer/sweep.h"

/* Brings a thread that is still running up to the present. Exits from untimed calls leave no slot,
 * so its stack may be less deep than its stream says. */
static void catch_up_with(struct writer *writer, struct thread *thread)
{
    uint64_t state = thread->live->state;
    if (live_cursor(state) == thread->writer.stream.position &&
        live_depth(state) < thread->writer.stream.depth && !thread->writer.is_absent)
        drain_add_slots(writer, thread, &(uint64_t){slot_untimed(SLOT_DEPTH, live_depth(state))},
                        1);
    struct idle_stretch quiet = thread_list_measure_quiet(thread);
    if (quiet.until_ticks)
        drain_add_idle(writer, thread, quiet);
    struct live_thread *live = thread->live;
    uint64_t cpu_ns = os_thread_cpu_ns(live->os_id);
    if (cpu_ns)
        live->cpu_ns = cpu_ns;
    os_thread_name(live->os_id, live->name);
}

/* The exiting thread has been waiting for the writer. That time is a stall, and must not count
 * toward the calls that the thread has open. */
static void stall_until(struct writer *writer, struct thread *thread, uint64_t end_ticks)
{
    if (!thread->writer.stream.depth || thread->writer.is_absent ||
        end_ticks <= thread->writer.stream.ticks)
        return;
    uint64_t stall_ticks = end_ticks - thread->writer.stream.ticks;
    drain_add_idle(writer, thread, (struct idle_stretch){.stall_ticks = stall_ticks});
    /* Otherwise a later event would count the same time again, as waiting. */
    thread->cpu_read_ticks += stall_ticks;
}

static void put_closing_notes(struct writer *writer)
{
    hooked_modules_report_missing();
    if (writer->was_ever_unmuted) {
        selection_report_unused_patterns(writer->store.file.descriptor);
        triggers_report(&writer->store.triggers);
    } else {
        message_post(TO_TRACE, "recording was paused for the whole run; begin it with "
                               "trace_start() or trace-ctl start");
    }
}

void finish_trace(struct writer *writer, uint64_t caller)
{
    struct store *store = &writer->store;
    unsigned recording = RECORDING_ON;
    atomic_compare_exchange_strong(&this_process.recording_state, &recording, RECORDING_FINISHED);
    if (!writer->has_ended)
        store_look_for_harm(store);
    if (writer_is_open(writer))
        accounting_read(writer, caller);
    sweep_threads(writer);
    if (store->is_broken)
        return;
    /* The slow readings come first, since the time from a thread's turn below until the end counts
     * as running. */
    if (!writer->has_ended)
        thread_list_note_quiet_threads();
    struct thread *exiting = NULL;
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE)
            continue;
        if (thread->live->os_id == caller)
            drain_thread(writer, exiting = thread);
        else if (writer->has_ended)
            continue;
        else if (thread->status == THREAD_RUNNING)
            catch_up_with(writer, thread);
        drain_report_dropped(writer, thread);
        thread->live->flags |= thread->status == THREAD_EXITING ? THREAD_ENDED : 0;
        drain_describe_thread(writer, thread);
    }
    uint64_t end_ticks = clock_ticks();
    if (exiting && !writer->has_ended && !store->is_broken)
        stall_until(writer, exiting, end_ticks);
    if (!writer->has_ended && store->has_file) {
        untraced_threads_scan(&writer->untraced, writer->is_muted ? NULL : store, &writer->chunk,
                              true);
        put_closing_notes(writer);
    }
    drain_flush(writer);
    store_finish(store, &writer->chunk, end_ticks);
    writer->has_ended = true;
}
