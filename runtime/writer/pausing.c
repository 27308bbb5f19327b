#include "runtime/writer/pausing.h"

#include "core/format/slot.h"
#include "runtime/patch/dormancy.h"
#include "runtime/state/clock.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/store/thread_list.h"
#include "runtime/threads/earlier_threads.h"
#include "runtime/writer/drain.h"

/* Captures come in series, and the hooks stay this long after the last. */
enum { LINGER_MS = 1000 };

static uint64_t linger_until_ns;

static void tell_readers(void)
{
    uint32_t flags = LIVE_PAUSED | (settings_are_dormant() ? LIVE_DORMANT : 0);
    if (tracing.is_recording)
        live_area_header()->flags &= ~flags;
    else
        live_area_header()->flags |= flags;
}

void pausing_open(void)
{
    live_area_header()->armings = tracing.armings;
    drain_mute(!tracing.is_recording);
    tell_readers();
}

static void arm(void)
{
    if (!tracing.is_patched_out)
        return;
    dormancy_restore_hooks();
    earlier_threads_note();
    live_area_header()->armings = ++tracing.armings;
    tracing.is_patched_out = false;
}

/* A thread takes its hold before it looks whether the hooks are there, and this does the opposite.
 */
static void patch_out_if_unused(void)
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
    dormancy_remove_hooks_again();
}

void pausing_follow_holds(void)
{
    if (this_process.global_holds || this_process.thread_holds)
        arm();
    tracing.was_held = true;
    hook_mode_publish();
}

/* Any hook would have attached the thread, so if that has not happened after the copy, the frames
 * have stood still. */
static void adopt_frames(struct thread *thread)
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
        drain_add_slots(thread, (const uint64_t *)slots.data,
                        (uint32_t)(slots.bytes / sizeof(uint64_t)));
    buffer_deinit(&slots);
}

static void resume_thread(struct thread *thread)
{
    drain_thread(thread);
    /* One that is not announced may have begun since the clocks were restarted. */
    if ((thread->writer.is_absent || !thread->writer.is_announced) && !settings_are_dormant()) {
        if (thread->is_detached)
            adopt_frames(thread);
        thread->writer.is_absent = false;
    }
    drain_add_idle(thread, (struct idle_stretch){0});
}

/* What a thread has waited during the pause must not be blamed on its first gap. */
static void restart_clocks(struct thread *thread)
{
    thread->writer.is_absent = true;
    uint64_t cpu_ns = os_thread_cpu_ns(thread->live->os_id);
    if (cpu_ns) {
        thread->live->cpu_ns = cpu_ns;
        thread->cpu_read_ticks = clock_ticks();
    }
}

bool pausing_start(uint64_t duration_ns)
{
    if (settings.mode == MODE_OFF || !drain_is_open())
        return false;
    uint64_t now_ns = os_monotonic_ns();
    tracing.stop_due_ns =
        duration_ns && duration_ns < UINT64_MAX - now_ns ? now_ns + duration_ns : 0;
    if (tracing.is_recording)
        return false;
    arm();
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->status != THREAD_FREE)
            restart_clocks(thread);
    drain_all();

    uint64_t start_ticks = clock_ticks();
    tracing.start_ticks = start_ticks;
    tracing.is_recording = true;
    hook_mode_publish();
    drain_mute(false);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE)
            continue;
        thread->writer.stream.ticks =
            thread->writer.stream.ticks > start_ticks ? thread->writer.stream.ticks : start_ticks;
        resume_thread(thread);
    }
    drain_flush();
    tell_readers();
    return true;
}

bool pausing_stop(void)
{
    tracing.stop_due_ns = 0;
    if (!tracing.is_recording || !drain_is_open())
        return false;
    tracing.is_recording = false;
    hook_mode_publish();
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE)
            continue;
        drain_thread(thread);
        drain_report_dropped(thread);
        struct idle_stretch quiet = thread_list_measure_quiet(thread);
        quiet.suspends = true;
        /* The thread's own next slots cover that time again, and a capture may be reading them. */
        uint64_t ticks = thread->writer.stream.ticks;
        if (thread->writer.stream.depth && !thread->writer.is_absent)
            drain_add_idle(thread, quiet);
        thread->writer.stream.ticks = ticks;
        thread->writer.is_absent = true;
    }
    drain_mute(true);
    drain_flush();
    tell_readers();
    patch_out_if_unused();
    return true;
}

uint64_t pausing_tend(uint64_t now_ns)
{
    if (tracing.stop_due_ns && now_ns >= tracing.stop_due_ns)
        pausing_stop();
    if (tracing.was_held && atomic_exchange(&tracing.was_held, false))
        linger_until_ns = now_ns + LINGER_MS * NS_PER_MS;
    if (now_ns >= linger_until_ns && drain_is_open())
        patch_out_if_unused();
    return tracing.stop_due_ns ? tracing.stop_due_ns : UINT64_MAX;
}
