/* Starts over in a forked child. The child has no writer and only one of its parent's threads, so
 * it clears the state of the process, and opens a trace of its own at its first event. */
#include <string.h>

#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/platform/host.h"
#include "runtime/platform/spare_stack.h"
#include "runtime/stack/fibers.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"

static void start_over_in_child(void)
{
    uint64_t signals = os_block_signals();
    fibers_drop_if_torn();
    bool had_failed = this_process.recording_state == RECORDING_FAILED;
    memset(&this_process, 0, sizeof this_process);
    /* The old state word may still lie in the parent's live file. */
    static uint64_t spare_state;
    if (!live_area_reset_after_fork() && this_thread.state)
        this_thread.state = &spare_state;
    lifecycle_take_ownership();
    if (lifecycle.phase == PHASE_RECORDING)
        lifecycle.phase = PHASE_CONFIGURED;
    /* A signal handler may have forked in the middle of a hook. When that hook goes on, it must
     * find a changed state word, and no room. */
    if (this_thread.state)
        *this_thread.state = (uint64_t)1 << 63;
    this_thread.slot_limit = (uint32_t)1 << 31;
    this_thread.variant = VARIANT_UNSTARTED;
    this_thread.epoch_ticks = 0;
    this_thread.fence_ticks = this_thread.stack_only_limit = 0;
    this_thread.is_detached = this_thread.is_dropping = false;
    if (had_failed && !this_thread.stack_at_fork)
        message_post(TO_TRACE,
                     "the parent of this process had stopped recording, so its paths lack "
                     "the frames that it inherited");
    os_restore_signals(signals);
}

void lifecycle_notice_fork(void)
{
    if (!lifecycle_is_configured() || LIKELY(!lifecycle_missed_fork()))
        return;
    uint64_t signals = os_block_signals();
    bool had_frames = this_thread.record && this_thread.variant != VARIANT_ASLEEP;
    start_over_in_child();
    if (had_frames && !this_thread.stack_at_fork)
        message_post(TO_TRACE, "this process was forked without fork handlers, so its paths lack "
                               "the frames that it inherited");
    os_restore_signals(signals);
}

static void start_keeper(struct writer *writer, void *unused)
{
    (void)writer, (void)unused;
    os_start_keeper();
}

void lifecycle_provide_for_children(void)
{
    /* A child of vfork shares its parent's memory, and so can ask the parent's writer. */
    if (!os_awaits_keeper() || lifecycle.phase != PHASE_RECORDING || lifecycle_missed_fork())
        return;
    mailbox_run(start_keeper, NULL);
}

/* The frames lie in the shared live file, where the parent goes on changing them. So the child
 * needs a copy from before the fork. */
static void before_fork(void *unused)
{
    (void)unused;
    lifecycle_provide_for_children();
    if (!thread_is_recording() || !lifecycle_prepare_thread(0))
        return;
    if (settings_are_dormant())
        recording_between(NULL, 0);
    if (this_thread.variant == VARIANT_ASLEEP)
        return;
    uint64_t signals = os_block_signals();
    struct thread *thread = this_thread.record;
    this_thread.stack_at_fork = saved_stack_create(
        thread->stack.frames, live_depth(*this_thread.state), thread->stack.identity);
    os_restore_signals(signals);
}

static void after_fork_in_parent(void *unused)
{
    (void)unused;
    if (!thread_is_recording() || !this_thread.stack_at_fork)
        return;
    uint64_t signals = os_block_signals();
    saved_stack_destroy(this_thread.stack_at_fork);
    this_thread.stack_at_fork = NULL;
    os_restore_signals(signals);
}

static void after_fork_in_child(void *unused)
{
    (void)unused;
    if (!lifecycle_is_configured())
        return;
    /* A hook in an earlier fork handler may have noticed the fork, and started over, already. */
    if (lifecycle_missed_fork() || os_process_id() != this_process.pid)
        start_over_in_child();
    /* A child whose hooks are patched out might never call one, and could then not be armed.
     * Likewise, only a child with a writer can finish a detach. */
    if (settings_are_dormant() || settings.is_attached)
        lifecycle_prepare_thread(0);
}

/* The handlers run on a spare stack, because a handler for a crash may fork on a small alternate
 * stack. */
#define FORK_HANDLER(name)                                                                         \
    static void on_##name(void)                                                                    \
    {                                                                                              \
        if (!lifecycle_is_withdrawn())                                                             \
            spare_stack_call(name, NULL);                                                          \
    }

FORK_HANDLER(before_fork)
FORK_HANDLER(after_fork_in_parent)
FORK_HANDLER(after_fork_in_child)

void lifecycle_watch_forks(void)
{
    host_at_fork(on_before_fork, on_after_fork_in_parent, on_after_fork_in_child);
}
