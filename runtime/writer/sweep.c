#include "runtime/writer/sweep.h"

#include "runtime/state/clock.h"
#include "runtime/state/this_process.h"
#include "runtime/store/thread_list.h"
#include "runtime/threads/abandoned.h"
#include "runtime/writer/drain.h"

static void end_thread(struct writer *writer, struct thread *thread)
{
    drain_report_dropped(writer, thread);
    if (thread->writer.stream.depth && !thread->writer.is_absent)
        drain_add_idle(writer, thread, (struct idle_stretch){.suspends = true});
    thread->live->flags |= THREAD_ENDED;
    accounting_end_thread(writer, thread);
    /* A thread that came and went during a pause gets no record, or a paused trace would grow. */
    if (thread->writer.is_announced)
        drain_describe_thread(writer, thread);
    untraced_threads_drop(&writer->untraced, thread->live->os_id, false);
}

static void release_thread(struct writer *writer, struct thread *thread)
{
    struct thread_record record = thread_list_record_of(thread);
    if (thread->writer.is_announced)
        store_retire_thread(&writer->store, &record, thread);
    captures_release_thread(&writer->captures, thread);
    accounting_release_thread(&writer->accounting, thread);
    lending_release_thread(&writer->lending, thread);
    thread_release(thread);
}

static void forget_fibers(struct store *store, struct buffer ids)
{
    for (size_t i = 0; i < ids.bytes / sizeof(uint64_t); i++)
        store_forget_fiber(store, ((const uint64_t *)ids.data)[i]);
    buffer_deinit(&ids);
}

static void sweep(struct writer *writer, bool spares_borrowers)
{
    if (!writer_is_open(writer))
        return;
    drain_notice_retired_modules(writer);
    live_area_header()->alive_ticks = clock_ticks();
    /* The ids are taken before the drain, so that the store has seen the last events of these
     * fibers by the time it forgets them. */
    struct buffer abandoned_ids = abandoned_take();
    spares_borrowers &= !abandoned_ids.bytes;
    struct thread *gone = NULL;
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        uint32_t status = thread->status;
        if (status == THREAD_FREE)
            continue;
        bool is_gone = status == THREAD_EXITING && !os_thread_exists(thread->live->os_id);
        uint32_t start = thread->writer.stream.position;
        if (is_gone || !spares_borrowers || !lending_lets_keep(thread))
            drain_thread(writer, thread);
        if (this_process.recording_state == RECORDING_ON && status == THREAD_RUNNING &&
            thread->writer.stream.position != start)
            ring_buffer_touch(thread, thread->writer.stream.position - start);
        if (is_gone) {
            end_thread(writer, thread);
            thread->writer.next_gone = gone;
            gone = thread;
        } else if (thread->accounted.is_news) {
            drain_describe_thread(writer, thread);
        }
    }
    drain_flush(writer);
    forget_fibers(&writer->store, abandoned_ids);
    for (struct thread *next; gone && !writer->store.is_broken; gone = next) {
        next = gone->writer.next_gone;
        release_thread(writer, gone);
    }
}

void sweep_threads(struct writer *writer)
{
    sweep(writer, false);
}

void sweep_regularly(struct writer *writer)
{
    lending_review(&writer->lending);
    sweep(writer, true);
}

void sweep_scan_silent_threads(struct writer *writer)
{
    if (!writer_is_open(writer) || !writer->store.has_file)
        return;
    threads_notice_silent_exits();
    untraced_threads_scan(&writer->untraced, writer->is_muted ? NULL : &writer->store,
                          &writer->chunk, false);
    thread_list_note_quiet_threads();
    accounting_read(writer, 0);
}
