/* Gives a thread its record at its first event, and closes its frames when it exits. */
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/platform/host.h"
#include "runtime/record/thread_mode.h"
#include "runtime/stack/fibers.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"

_Atomic uint64_t trace_early_calls;

bool lifecycle_note_final_state(struct recording *recording, uint64_t is_thread_exit)
{
    struct live_thread *live = this_thread.record->live;
    recording->owes_stamp = true;
    live->os_id = os_thread_id(); /* the record may have been made in a child of vfork */
    os_thread_name(0, live->name);
    live->cpu_ns = os_thread_cpu_ns(0);
    this_thread.record->cpu_read_ticks = clock_ticks();
    return !is_thread_exit || fibers_leave_thread(recording);
}

/* Later destructors may still record calls, so the writer releases the record only when the thread
 * is gone. */
static void on_thread_exit(void)
{
    if (!thread_is_recording() || !lifecycle_prepare_thread(0))
        return;
    recording_between(lifecycle_note_final_state, true);
    thread_begin_exit(this_thread.record);
}

static bool resume_inherited_frames(struct recording *recording, uint64_t unused)
{
    (void)unused;
    struct saved_stack *stack = this_thread.stack_at_fork;
    this_thread.stack_at_fork = NULL;
    return fibers_resume(recording, stack);
}

static void create_record(uint64_t code, uint64_t cpu_ns)
{
    if (!lifecycle.has_modules)
        lifecycle_scan_modules(code);
    struct thread *thread = recording_is_on() ? thread_create(cpu_ns) : NULL;
    if (!thread)
        return;
    host_at_thread_exit(on_thread_exit);
    fibers_begin_thread(thread);
    /* A thread that already has a record is in a forked child, and keeps the name that it had in
     * the parent. */
    if (this_thread.record)
        thread_give_name(thread, this_thread.record->own.given_name);
    recording_use_thread(thread);
    thread_mode_begin_thread();
    if (this_thread.stack_at_fork)
        recording_between(resume_inherited_frames, 0);
}

/* Starting calls the C library, which may call instrumented code such as the program's own malloc.
 * The program did not make those calls, so the hooks are off meanwhile. */
static void start_thread(uint64_t code)
{
    uint64_t signals = os_block_signals();
    if (this_thread.variant == VARIANT_UNSTARTED) {
        this_thread.variant = VARIANT_OFF;
        if (lifecycle.phase == PHASE_NEW)
            lifecycle_advance_to(PHASE_CONFIGURED);
        uint64_t cpu_ns = lifecycle.phase == PHASE_NEW ? 0 : os_thread_cpu_ns(0);
        if (lifecycle.phase != PHASE_RECORDING)
            lifecycle_advance_to(PHASE_RECORDING);
        if (lifecycle.phase != PHASE_NEW && may_do_without_record()) {
            this_thread.record = NULL;
            this_thread.variant = VARIANT_ASLEEP;
        } else if (lifecycle.phase == PHASE_RECORDING) {
            create_record(code, cpu_ns);
        } else if (lifecycle.phase < PHASE_RECORDING) {
            trace_early_calls += code != 0;
            this_thread.variant = VARIANT_UNSTARTED;
        }
    }
    os_restore_signals(os_admit_faults(signals));
}

bool lifecycle_prepare_thread(uint64_t code)
{
    if (UNLIKELY(lifecycle.phase == PHASE_WITHDRAWN))
        return false;
    if (UNLIKELY(os_has_lost_threads())) {
        live_area_set_flag(LIVE_PARTIAL, true);
        this_thread.variant = VARIANT_OFF;
        return false;
    }
    lifecycle_notice_fork();
    if (this_thread.variant == VARIANT_ASLEEP && !this_thread.record && !may_do_without_record())
        this_thread.variant = VARIANT_UNSTARTED;
    if (UNLIKELY(this_thread.variant == VARIANT_UNSTARTED))
        start_thread(code);
    if (thread_is_recording() && UNLIKELY(!recording_is_on())) {
        this_thread.variant = VARIANT_OFF;
        uint64_t signals = os_block_signals();
        messages_print();
        os_restore_signals(signals);
    }
    return thread_is_recording();
}
