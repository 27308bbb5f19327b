#include "runtime/writer/pausing.h"

#include "core/format/slot.h"
#include "runtime/patch/dormant_hooks.h"
#include "runtime/state/clock.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/store/thread_list.h"
#include "runtime/threads/earlier_threads.h"
#include "runtime/writer/drain.h"
#include "runtime/writer/sweep.h"

/* Captures tend to come in series, so a dormant process keeps its hook calls this long after the
 * last. */
enum { KEEP_HOOKS_MS = 1000 };

static void mute(struct writer *writer, bool is_muted)
{
    writer->is_muted = is_muted;
    writer->was_ever_unmuted |= !is_muted;
}

static void tell_readers(void)
{
    uint32_t flags = LIVE_PAUSED | (settings_are_dormant() ? LIVE_DORMANT : 0);
    if (tracing.is_recording)
        live_area_header()->flags &= ~flags;
    else
        live_area_header()->flags |= flags;
}

void pausing_open(struct writer *writer)
{
    live_area_header()->armings = tracing.armings;
    mute(writer, !tracing.is_recording);
    tell_readers();
}

/* Puts the hook calls of a dormant process back. */
static void arm(struct patcher *patcher)
{
    if (!tracing.is_patched_out)
        return;
    dormant_hooks_restore(patcher);
    earlier_threads_note();
    live_area_header()->armings = ++tracing.armings;
    tracing.is_patched_out = false;
}

/* A thread that begins a capture first takes its hold and then reads is_patched_out. This function
 * first sets is_patched_out and then reads the holds. So at least one of the two sees the other. */
static void patch_out_if_unused(struct patcher *patcher)
{
    if (!settings_are_dormant() || tracing.is_patched_out || tracing.is_recording ||
        this_process.global_holds || this_process.thread_holds)
        return;
    tracing.is_patched_out = true;
    if (this_process.thread_holds) {
        tracing.is_patched_out = false;
        return;
    }
    hook_mode_publish();
    dormant_hooks_remove_again(patcher);
}

void pausing_follow_holds(struct writer *writer)
{
    if (this_process.global_holds || this_process.thread_holds)
        arm(&writer->patcher);
    tracing.was_held = true;
    hook_mode_publish();
}

/* Adds the open calls of a detached thread to its stream, by copying its frames while it may be
 * running. Any hook would attach the thread. So if it is still detached after the copy, its frames
 * did not change. */
static void adopt_frames(struct writer *writer, struct thread *thread)
{
    uint64_t state = thread->live->state;
    const struct live_frame *frames = thread->stack.frames;
    struct buffer slots = {0};
    uint64_t opening[] = {slot_untimed(SLOT_SWITCH, thread->stack.identity.id),
                          slot_untimed(SLOT_LABELS, thread->live->labels)};
    buffer_put(&slots, opening, sizeof opening);
    bool is_whole = true;
    for (uint32_t depth = 1; depth <= live_depth(state) && !thread->stack.was_taken; depth++) {
        uint64_t function = frames[depth].function;
        is_whole &= function > SLOT_MARK;
        buffer_put(&slots, &(uint64_t){slot_untimed(SLOT_RESUME, function)}, sizeof(uint64_t));
    }
    atomic_thread_fence(memory_order_acquire);
    /* Slots that are still to be drained may build on the stream's frames. */
    bool is_drained =
        thread->is_detached && live_cursor(thread->live->state) == thread->writer.stream.position;
    if (is_drained)
        thread->writer.stream.depth = 0;
    if (is_drained && is_whole && !slots.failed && thread->live->state == state)
        drain_add_slots(writer, thread, (const uint64_t *)slots.data,
                        (uint32_t)(slots.bytes / sizeof(uint64_t)));
    buffer_deinit(&slots);
}

static void resume_thread(struct writer *writer, struct thread *thread)
{
    drain_thread(writer, thread);
    /* A thread that the trace does not know yet may have begun after restart_clocks, and then is
     * not marked as absent. */
    if ((thread->writer.is_absent || !thread->writer.is_announced) && !settings_are_dormant()) {
        if (thread->is_detached)
            adopt_frames(writer, thread);
        thread->writer.is_absent = false;
    }
    drain_add_idle(writer, thread, (struct idle_stretch){0});
}

void pausing_adopt_thread(struct writer *writer, struct thread *thread)
{
    thread->writer.stream.ticks = thread->cpu_read_ticks;
    if (!writer->is_muted)
        resume_thread(writer, thread);
}

/* Reads the thread's CPU clock, so that the time that it waited during the pause does not count
 * toward its first call afterwards. */
static void restart_clocks(struct thread *thread)
{
    thread->writer.is_absent = true;
    uint64_t cpu_ns = os_thread_cpu_ns(thread->live->os_id);
    if (cpu_ns) {
        thread->live->cpu_ns = cpu_ns;
        thread->cpu_read_ticks = clock_ticks();
    }
}

bool pausing_start(struct writer *writer, uint64_t duration_ns)
{
    if (settings.mode == MODE_OFF || !writer_is_open(writer))
        return false;
    uint64_t now_ns = os_monotonic_ns();
    tracing.stop_due_ns =
        duration_ns && duration_ns < UINT64_MAX - now_ns ? now_ns + duration_ns : 0;
    if (tracing.is_recording)
        return false;
    arm(&writer->patcher);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->status != THREAD_FREE)
            restart_clocks(thread);
    sweep_threads(writer);

    uint64_t start_ticks = clock_ticks();
    tracing.start_ticks = start_ticks;
    tracing.is_recording = true;
    hook_mode_publish();
    accounting_read(writer, 0);
    mute(writer, false);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE)
            continue;
        thread->writer.stream.ticks =
            thread->writer.stream.ticks > start_ticks ? thread->writer.stream.ticks : start_ticks;
        resume_thread(writer, thread);
    }
    drain_flush(writer);
    tell_readers();
    return true;
}

bool pausing_stop(struct writer *writer)
{
    tracing.stop_due_ns = 0;
    if (!tracing.is_recording || !writer_is_open(writer))
        return false;
    accounting_read(writer, 0);
    tracing.is_recording = false;
    hook_mode_publish();
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE)
            continue;
        drain_thread(writer, thread);
        drain_report_dropped(writer, thread);
        struct idle_stretch quiet = thread_list_measure_quiet(thread);
        quiet.suspends = true;
        /* The stream's clock is put back afterwards, because the thread's own next slots cover the
         * same time again, and a capture may be reading them. */
        uint64_t ticks = thread->writer.stream.ticks;
        if (thread->writer.stream.depth && !thread->writer.is_absent)
            drain_add_idle(writer, thread, quiet);
        thread->writer.stream.ticks = ticks;
        if (thread->accounted.is_news)
            drain_describe_thread(writer, thread);
        thread->writer.is_absent = true;
    }
    mute(writer, true);
    drain_flush(writer);
    tell_readers();
    patch_out_if_unused(&writer->patcher);
    return true;
}

uint64_t pausing_check_timers(struct writer *writer, uint64_t now_ns)
{
    if (tracing.stop_due_ns && now_ns >= tracing.stop_due_ns)
        pausing_stop(writer);
    if (tracing.was_held && atomic_exchange(&tracing.was_held, false))
        writer->keep_hooks_until_ns = now_ns + KEEP_HOOKS_MS * NS_PER_MS;
    if (now_ns >= writer->keep_hooks_until_ns && writer_is_open(writer))
        patch_out_if_unused(&writer->patcher);
    return tracing.stop_due_ns ? tracing.stop_due_ns : UINT64_MAX;
}
