#include "runtime/hooks/lifecycle.h"

#include <trace/trace.h>

#include "runtime/capture/captures.h"
#include "runtime/hooks/fibers.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/overhead.h"
#include "runtime/hooks/thread_mode.h"
#include "runtime/patch/dormancy.h"
#include "runtime/patch/patcher.h"
#include "runtime/patch/prefilter.h"
#include "runtime/platform/host.h"
#include "runtime/state/clock.h"
#include "runtime/state/heap.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"
#include "runtime/state/texts.h"
#include "runtime/writer/writer.h"

enum phase { PHASE_NEW, PHASE_CONFIGURED, PHASE_RECORDING, PHASE_OFF };

static struct lock lock;
static _Atomic unsigned phase;
static _Atomic bool is_loaded, has_modules;
_Atomic uint64_t trace_early_calls;
static uint64_t owner_pid;
static bool has_clock;

static void take_ownership(void)
{
    owner_pid = os_process_id();
    hook_mode_publish();
}

/* Such a child runs in its parent's memory, and must neither start nor end the parent's trace. */
static bool is_child_of_vfork(void)
{
    return os_process_id() != owner_pid;
}

static void configure(const struct host_facts *facts)
{
    os_remember_error_stream();
    settings_load(facts);
    run_begin();
    fibers_set_main_stack_top(facts->main_stack_top);
    patcher_learn_hooks(hooks_for_patcher());
    hook_mode_begin();
    take_ownership();
    phase = PHASE_CONFIGURED;
}

static bool open_trace(const struct host_facts *facts)
{
    if (!has_clock)
        clock_choose(facts->vdso);
    has_clock = true;
    if (!writer_start())
        return false;
    modules_publish();
    texts_publish();
    if (trace_early_calls)
        message_post(TO_TRACE, "calls are missing that came before recording could start: %zu",
                     atomic_exchange(&trace_early_calls, 0));
    return true;
}

static bool may_do_without_record(void)
{
    return settings.mode == MODE_OFF && hook_mode_now() == HOOK_MODE_NONE && !local.needs_record;
}

/* With signals blocked. Stays in PHASE_NEW while the loader is still relocating. */
static void advance_to(enum phase goal)
{
    struct host_facts facts = host_facts();
    if (!facts.environment && !is_loaded)
        return;
    lock_take(&lock);
    if (phase == PHASE_NEW)
        configure(&facts);
    if (phase == PHASE_CONFIGURED && goal == PHASE_RECORDING && !may_do_without_record() &&
        !is_child_of_vfork())
        phase = open_trace(&facts) ? PHASE_RECORDING : PHASE_OFF;
    lock_release(&lock);
    if (goal == PHASE_RECORDING)
        messages_print();
}

static void start_over_in_child(void)
{
    uint64_t signals = os_block_signals();
    heap_reset_after_fork();
    messages_reset_after_fork();
    mailbox_reset_after_fork();
    modules_reset_after_fork();
    texts_reset_after_fork();
    fibers_reset_after_fork();
    overhead_reset_after_fork();
    captures_reset_after_fork();
    threads_reset_after_fork();
    static uint64_t spare_state;
    if (!live_area_reset_after_fork() && local.state)
        local.state = &spare_state;
    lock_reset(&lock);
    tracing.global_holds = tracing.thread_holds = 0;
    take_ownership();
    if (phase == PHASE_RECORDING)
        phase = PHASE_CONFIGURED;
    /* A hook that the forking handler interrupted must find a changed state, and no room. */
    if (local.state)
        *local.state = (uint64_t)1 << 63;
    local.slot_limit = (uint32_t)1 << 31;
    local.variant = VARIANT_UNSTARTED;
    local.epoch_ticks = 0;
    local.fence_ticks = local.keeping_limit = 0;
    local.is_detached = local.is_dropping = false;
    os_restore_signals(signals);
}

static void notice_fork(void)
{
    if (phase == PHASE_NEW || LIKELY(!lifecycle_missed_fork()))
        return;
    uint64_t signals = os_block_signals();
    bool had_frames = local.thread && local.variant != VARIANT_ASLEEP;
    start_over_in_child();
    if (had_frames && !local.stack_at_fork)
        message_post(TO_TRACE, "this process was forked without fork handlers, so its paths lack "
                               "the frames that it inherited");
    os_restore_signals(signals);
}

static bool is_recording_thread(void)
{
    return local.variant != VARIANT_UNSTARTED && local.variant != VARIANT_OFF && local.thread;
}

static bool take_leave(struct recording *recording, uint64_t is_thread_exit)
{
    struct live_thread *live = local.thread->live;
    recording->owes_stamp = true;
    live->os_id = os_thread_id(); /* the record may have been made in a child of vfork */
    os_thread_name(0, live->name);
    live->cpu_ns = os_thread_cpu_ns(0);
    local.thread->cpu_read_ticks = clock_ticks();
    return !is_thread_exit || fibers_leave_thread(recording);
}

/* Later destructors may still record, so the writer releases the record only when the thread is
 * gone. */
static void on_thread_exit(void)
{
    if (!is_recording_thread() || !lifecycle_prepare_thread(0))
        return;
    recording_between(take_leave, true);
    thread_begin_exit(local.thread);
}

static bool resume_inherited_frames(struct recording *recording, uint64_t unused)
{
    (void)unused;
    struct parked_stack *stack = local.stack_at_fork;
    local.stack_at_fork = NULL;
    return fibers_resume(recording, stack);
}

static void give_record(uint64_t code)
{
    if (!has_modules) {
        modules_scan(code);
        has_modules = true;
    }
    struct thread *thread = recording_is_on() ? thread_create() : NULL;
    if (!thread)
        return;
    host_at_thread_exit(on_thread_exit);
    fibers_begin_thread(thread);
    /* In a forked child, that is the thread's record from before the fork. */
    if (local.thread)
        thread_give_name(thread, local.thread->own.given_name);
    recording_attach(thread);
    thread_mode_begin_thread();
    if (local.stack_at_fork)
        recording_between(resume_inherited_frames, 0);
}

/* Hooks that the C library reaches from here are the runtime's doing, and record nothing. */
static void start_thread(uint64_t code)
{
    uint64_t signals = os_block_signals();
    if (local.variant == VARIANT_UNSTARTED) {
        local.variant = VARIANT_OFF;
        if (phase != PHASE_RECORDING)
            advance_to(PHASE_RECORDING);
        if (phase != PHASE_NEW && may_do_without_record()) {
            local.thread = NULL;
            local.variant = VARIANT_ASLEEP;
        } else if (phase == PHASE_RECORDING) {
            give_record(code);
        } else if (phase < PHASE_RECORDING) {
            trace_early_calls += code != 0;
            local.variant = VARIANT_UNSTARTED;
        }
    }
    os_restore_signals(os_admit_faults(signals));
}

bool lifecycle_prepare_thread(uint64_t code)
{
    if (UNLIKELY(os_has_lost_threads())) {
        live_area_set_flag(LIVE_PARTIAL, true);
        local.variant = VARIANT_OFF;
        return false;
    }
    notice_fork();
    if (local.variant == VARIANT_ASLEEP && !local.thread && !may_do_without_record())
        local.variant = VARIANT_UNSTARTED;
    if (UNLIKELY(local.variant == VARIANT_UNSTARTED))
        start_thread(code);
    if (is_recording_thread() && UNLIKELY(!recording_is_on())) {
        local.variant = VARIANT_OFF;
        uint64_t signals = os_block_signals();
        messages_print();
        os_restore_signals(signals);
    }
    return is_recording_thread();
}

static bool scan_modules(struct recording *recording, uint64_t code)
{
    modules_scan(code);
    recording->owes_stamp = true;
    return true;
}

void lifecycle_meet_code(uint64_t code)
{
    if (!lifecycle_prepare_thread(code) || modules_learn_page(code, false))
        return;
    recording_between(scan_modules, code);
    modules_learn_page(code, true);
}

/* Starts at once, so that a program that was linked but not instrumented leaves a trace to say so.
 */
void trace_module_loaded(const void *address)
{
    is_loaded = true;
    if (is_recording_thread() && lifecycle_prepare_thread(0)) {
        recording_between(scan_modules, (uintptr_t)address);
        return;
    }
    notice_fork();
    uint64_t signals = os_block_signals();
    advance_to(PHASE_RECORDING);
    if (phase == PHASE_RECORDING) {
        modules_scan((uintptr_t)address);
        has_modules = true;
    }
    os_restore_signals(signals);
}

/* Runs on the writer. */
static void forget_module(void *module)
{
    dormancy_forget_module(module);
}

void trace_module_changed(const void *address, int is_loaded_now)
{
    if (is_loaded_now)
        trace_module_loaded(address);
    notice_fork();
    struct module *module = modules_find((uintptr_t)address);
    if (module && is_loaded_now)
        prefilter_offer(module);
    if (!module || !settings_are_dormant())
        return;
    if (is_loaded_now) {
        module->leaves_announced = true;
    } else if (phase == PHASE_RECORDING && !is_child_of_vfork()) {
        uint64_t signals = os_block_signals();
        mailbox_call((struct request){forget_module, module, false});
        os_restore_signals(signals);
    }
}

void lifecycle_let_go(const void *address)
{
    struct module *module = modules_find((uintptr_t)address);
    if (!module || phase != PHASE_RECORDING)
        return;
    uint64_t signals = os_block_signals();
    modules_let_go(module);
    os_restore_signals(signals);
}

void trace_fiber_switch(const void *fiber)
{
    if (local.variant != VARIANT_OFF && lifecycle_prepare_thread(0))
        recording_between(fibers_switch_by_name, (uintptr_t)fiber);
}

bool lifecycle_has_writer(void)
{
    return phase == PHASE_RECORDING && !lifecycle_missed_fork() && !is_child_of_vfork();
}

void lifecycle_note_leaving(bool is_leaving)
{
    if (lifecycle_has_writer())
        live_area_set_flag(LIVE_LEFT, is_leaving);
}

static void start_keeper(void *unused)
{
    (void)unused;
    os_start_keeper();
}

void lifecycle_provide_for_children(void)
{
    if (!os_awaits_keeper() || !lifecycle_has_writer())
        return;
    uint64_t signals = os_block_signals();
    mailbox_call((struct request){start_keeper, NULL, false});
    os_restore_signals(signals);
}

/* The parent goes on changing its frames in the shared mapping, so the child needs a copy. */
static void before_fork(void)
{
    lifecycle_provide_for_children();
    if (!is_recording_thread() || !lifecycle_prepare_thread(0))
        return;
    if (settings_are_dormant())
        recording_between(NULL, 0);
    if (local.variant == VARIANT_ASLEEP)
        return;
    uint64_t signals = os_block_signals();
    struct thread *thread = local.thread;
    local.stack_at_fork =
        parked_create(thread->stack.frames, live_depth(*local.state), thread->stack.identity);
    os_restore_signals(signals);
}

static void after_fork_in_parent(void)
{
    if (!is_recording_thread() || !local.stack_at_fork)
        return;
    uint64_t signals = os_block_signals();
    parked_destroy(local.stack_at_fork);
    local.stack_at_fork = NULL;
    os_restore_signals(signals);
}

static void after_fork_in_child(void)
{
    /* A hook in an earlier fork handler may have noticed the fork, and started over, already. */
    if (phase != PHASE_NEW && (lifecycle_missed_fork() || os_process_id() != owner_pid))
        start_over_in_child();
    /* A child whose hooks are patched out might never call one, and could then not be armed. */
    if (phase != PHASE_NEW && settings_are_dormant())
        lifecycle_prepare_thread(0);
}

void lifecycle_write_late_event(void)
{
    uint64_t signals = os_block_signals();
    writer_finish();
    os_restore_signals(signals);
}

void lifecycle_finish(void)
{
    notice_fork();
    if (phase != PHASE_RECORDING || os_has_lost_threads() || is_child_of_vfork())
        return;
    if (is_recording_thread() && recording_is_on()) {
        /* The last calls are worth waiting for. */
        local.thread->holds += local.is_dropping;
        recording_between(take_leave, false);
    }
    uint64_t signals = os_block_signals();
    if (is_recording_thread())
        local.variant = local.is_detached ? VARIANT_OFF : VARIANT_LATE;
    writer_finish();
    messages_print();
    os_restore_signals(signals);
}

void lifecycle_begin(void)
{
    is_loaded = true;
    uint64_t signals = os_block_signals();
    advance_to(PHASE_CONFIGURED);
    if (settings_are_dormant())
        modules_note_lasting();
    os_restore_signals(signals);
    host_at_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}
