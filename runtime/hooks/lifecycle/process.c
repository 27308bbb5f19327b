/* Starts recording in a process, in phases, and finishes its trace when it exits. */
#include "runtime/hooking/hooked_modules.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/hooks/overhead.h"
#include "runtime/platform/host.h"
#include "runtime/platform/lasting.h"
#include "runtime/stack/fibers.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"
#include "runtime/state/run.h"
#include "runtime/state/texts.h"
#include "runtime/writer/writer.h"

LASTING struct lifecycle lifecycle;

void lifecycle_take_ownership(void)
{
    this_process.pid = os_process_id();
    hook_mode_publish();
}

static void note_loading(void)
{
    this_process.loading =
        (struct loading){os_process_cpu_ns(), os_thread_id(), os_thread_cpu_ns(0)};
}

/* The C library may be among the modules that get hooks. The runtime's own calls of it must then
 * not come back to the runtime. */
static void call_without_hooks(void (*function)(void *), void *argument)
{
    uint64_t signals = os_block_signals();
    uint32_t variant = this_thread.variant;
    this_thread.variant = VARIANT_OFF;
    cpu_call_foreign(function, argument);
    this_thread.variant = variant;
    os_restore_signals(signals);
}

static void configure(const struct host_facts *facts, uint64_t inherited_run_id)
{
    os_remember_error_stream();
    settings_load(facts);
    os_learn_restrictions();
    host_library_caller = settings.modules.count ? call_without_hooks : NULL;
    run_begin(inherited_run_id);
    fibers_set_main_stack_top(facts->main_stack_top);
    hook_mode_begin();
    overhead_prepare();
    lifecycle_take_ownership();
    note_loading();
    lifecycle.phase = PHASE_CONFIGURED;
}

static bool open_trace(const struct host_facts *facts)
{
    if (!lifecycle.has_clock)
        clock_choose(facts->vdso);
    lifecycle.has_clock = true;
    if (settings.tiny == TINY_AUTO && settings.mode != MODE_OFF)
        os_prepare_restarts();
    if (!writer_start(hooks_for_patcher()))
        return false;
    modules_publish();
    texts_publish();
    if (trace_early_calls)
        message_post(TO_TRACE, "calls are missing that came before recording could start: %zu",
                     atomic_exchange(&trace_early_calls, 0));
    return true;
}

void lifecycle_advance_to(enum phase goal)
{
    struct host_facts facts = host_facts();
    if (!facts.environment && !lifecycle.is_loaded)
        return;
    lock_take(&this_process.start_lock);
    if (lifecycle.phase == PHASE_NEW)
        configure(&facts, 0);
    if (lifecycle.phase == PHASE_CONFIGURED && goal == PHASE_RECORDING &&
        !may_do_without_record() && !is_child_of_vfork())
        lifecycle.phase = open_trace(&facts) ? PHASE_RECORDING : PHASE_OFF;
    lock_release(&this_process.start_lock);
    if (goal == PHASE_RECORDING)
        messages_print();
}

bool lifecycle_attach(char **variables, uint64_t run_id)
{
    struct host_facts facts = host_facts();
    facts.environment = variables;
    facts.default_output = NULL;
    /* Whoever may attach to a set-uid program has all its rights already. */
    facts.is_privileged = false;
    lock_take(&this_process.start_lock);
    settings = (struct settings){.is_attached = true};
    lifecycle.has_modules = lifecycle.has_clock = false;
    configure(&facts, run_id);
    if (settings.mode == MODE_OFF)
        message_post(TO_STDERR, "TRACE_MODE=off leaves nothing to record");
    bool is_open = settings.mode != MODE_OFF && open_trace(&facts);
    /* The threads have run before, and none of that time belongs to the trace. */
    tracing.start_ticks = clock_ticks();
    lifecycle.phase = is_open                 ? PHASE_RECORDING
                      : lifecycle.is_injected ? PHASE_WITHDRAWN
                                              : PHASE_OFF;
    lock_release(&this_process.start_lock);
    if (is_open)
        lifecycle_scan_modules(0);
    return is_open;
}

bool lifecycle_has_writer(void)
{
    return lifecycle.phase == PHASE_RECORDING && !lifecycle_missed_fork() && !is_child_of_vfork();
}

void lifecycle_note_leaving(bool is_leaving)
{
    if (lifecycle_has_writer())
        live_area_set_flag(LIVE_LEFT, is_leaving);
}

/* Each event takes so long that a timer's next signal may be due before its handler has ended. The
 * process would then never get out. */
void lifecycle_write_late_event(bool ends_handler)
{
    enum { MOST_LATE_HANDLERS = 4 };
    uint64_t signals = os_block_signals();
    if (ends_handler && ++this_process.late_handlers == MOST_LATE_HANDLERS) {
        this_thread.variant = VARIANT_OFF;
        message_post(TO_TRACE, "signals kept coming after the exit handlers, so the calls of the "
                               "last ones may be missing");
    }
    writer_finish();
    os_restore_signals(signals);
}

void lifecycle_finish(void)
{
    lifecycle_notice_fork();
    if (lifecycle.phase != PHASE_RECORDING || os_has_lost_threads() || is_child_of_vfork())
        return;
    if (thread_is_recording() && recording_is_on()) {
        /* A thread that is dropping events takes a hold, so that it waits for room for its last
         * ones. */
        this_thread.record->holds += this_thread.is_dropping;
        recording_between(lifecycle_note_final_state, false);
    }
    uint64_t signals = os_block_signals();
    if (thread_is_recording())
        this_thread.variant = this_thread.is_detached ? VARIANT_OFF : VARIANT_AFTER_EXIT;
    if (settings_hook_modules() && !hooked_modules_were_chosen())
        message_post(TO_BOTH,
                     "no hooks were added at run time, for values, watches or library calls: "
                     "that needs glibc 2.35, and the shared runtime or a static program");
    writer_finish();
    messages_print();
    os_restore_signals(signals);
}

void lifecycle_begin(void)
{
    lifecycle.is_loaded = true;
    uint64_t signals = os_block_signals();
    lifecycle_advance_to(PHASE_CONFIGURED);
    if (settings_are_dormant())
        modules_note_permanent();
    os_restore_signals(signals);
    lifecycle_watch_forks();
}

void lifecycle_begin_withdrawn(void)
{
    lifecycle.is_loaded = lifecycle.is_injected = true;
    lifecycle.phase = PHASE_WITHDRAWN;
    lifecycle_watch_forks();
}

bool lifecycle_is_injected(void)
{
    return lifecycle.is_injected;
}

bool lifecycle_is_withdrawn(void)
{
    return lifecycle.phase == PHASE_WITHDRAWN;
}

/* Releasing clears the pid. Until then the state is in use, and the library goes untraced. */
void lifecycle_serve_program(void)
{
    lifecycle.is_injected = false;
    if (lifecycle_is_withdrawn() && !this_process.pid) {
        lifecycle.has_modules = lifecycle.has_clock = false;
        lifecycle.phase = PHASE_NEW;
    }
}
