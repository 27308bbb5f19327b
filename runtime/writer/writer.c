#include "runtime/writer/writer.h"

#include <string.h>

#include "core/base/arithmetic.h"
#include "runtime/functions/naming.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/patch/early_patching.h"
#include "runtime/platform/os.h"
#include "runtime/state/beat.h"
#include "runtime/state/cost_samples.h"
#include "runtime/state/failure.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"
#include "runtime/threads/threads.h"
#include "runtime/writer/control.h"
#include "runtime/writer/drain.h"
#include "runtime/writer/finish.h"
#include "runtime/writer/pausing.h"
#include "runtime/writer/snapshot.h"
#include "runtime/writer/sweep.h"

/* The first sweeps come early, so that the trace of a program that soon crashes has its function
 * names. A scan takes longer with more threads, so the interval between scans grows by SCAN_SHARE
 * times the cost of one. */
enum {
    FIRST_SWEEP_MS = 2,
    SWEEP_MS = 50,
    SCAN_MS = 100,
    SCAN_SHARE = 200,
};

enum { STARTING, STARTED, FAILED };

static _Atomic uint32_t progress; /* the thread that starts the writer waits on it */
static struct writer process_writer;
static uint64_t (*_Atomic added_job)(struct writer *writer);

static void answer_request(struct writer *writer)
{
    const struct request *request = mailbox_peek();
    if (request && request->drain_first)
        sweep_threads(writer);
    if (request)
        mailbox_answer(writer);
}

static void begin(struct writer *writer)
{
    int error = settings.pins_writer ? os_pin_hidden_thread(&settings.writer_cpus) : 0;
    if (error)
        message_post(TO_BOTH, "TRACE_WRITER_CPUS is ignored: %s",
                     os_error_is_refusal(error) ? "a seccomp filter forbids choosing cores"
                                                : "this process may use none of those cores");
    writer->patcher.naming = &writer->naming;
    captures_init(&writer->captures, &writer->naming);
    writer->module_retirements = modules_retirements();
    writer->chunk.encoder = encoder_create(naming_resolve, &writer->naming);
    if (writer->chunk.encoder)
        encoder_accept_fused_calls(writer->chunk.encoder, fused_sites_calls);
    bool is_open = store_open(&writer->store, &writer->chunk, &writer->naming);
    if (is_open) {
        pausing_open(writer);
        hooked_modules_announce(&writer->naming);
    }
    if (is_open && os_thread_cpu_step_ns())
        message_post(TO_TRACE,
                     "this system counts a thread's time in steps of %zu ms, so waits of less than "
                     "two steps show as running",
                     os_thread_cpu_step_ns() / NS_PER_MS);
    progress = is_open ? STARTED : FAILED;
    os_wake(&progress, 1);
    struct schedule *schedule = &writer->schedule;
    schedule->sweep_period_ns = FIRST_SWEEP_MS * NS_PER_MS;
    schedule->sweep_due_ns = os_monotonic_ns() + schedule->sweep_period_ns;
    schedule->scan_due_ns = schedule->sweep_due_ns + schedule->sweep_period_ns;
}

static uint64_t own_time_ns(void)
{
    return os_thread_cpu_step_ns() ? os_monotonic_ns() : os_thread_cpu_ns(0);
}

/* The cost of a scan is its CPU time, and the lower of the last two counts. So neither a wait for a
 * core nor a single slow scan puts off the next. */
static void scan(struct writer *writer, uint64_t now_ns)
{
    struct schedule *schedule = &writer->schedule;
    uint64_t start_ns = own_time_ns();
    sweep_scan_silent_threads(writer);
    uint64_t cost_ns = own_time_ns() - start_ns;
    uint64_t lower_ns =
        cost_ns < schedule->last_scan_cost_ns ? cost_ns : schedule->last_scan_cost_ns;
    schedule->last_scan_cost_ns = cost_ns;
    schedule->scan_due_ns =
        now_ns + schedule->sweep_period_ns * (SCAN_MS / SWEEP_MS) + lower_ns * SCAN_SHARE;
}

static void sweep(struct writer *writer, uint64_t now_ns)
{
    if (writer_is_open(writer))
        store_look_for_harm(&writer->store);
    sweep_regularly(writer);
    triggers_look_at_open_calls(&writer->store.triggers);
    struct schedule *schedule = &writer->schedule;
    uint64_t doubled_ns = schedule->sweep_period_ns * 2;
    schedule->sweep_period_ns =
        doubled_ns < SWEEP_MS * NS_PER_MS ? doubled_ns : SWEEP_MS * NS_PER_MS;
    schedule->sweep_due_ns = now_ns + schedule->sweep_period_ns;
}

/* Gives up the privileges that the program has given up. False if the writer has to end, because it
 * cannot do so or is the last thread left. */
static bool follow_program(struct writer *writer)
{
    enum os_following following = os_follow_program(true);
    if (following == OS_KEEPS_PRIVILEGES)
        recording_fail("keep", "the writer thread", "it is not allowed to give up its privileges");
    if (following != OS_FOLLOWS)
        finish_trace(writer, 0);
    return following == OS_FOLLOWS;
}

/* One round of the writer's loop. False when the writer is to end. */
static bool take_turn(bool may_sleep)
{
    struct writer *writer = &process_writer;
    struct schedule *schedule = &writer->schedule;
    if (progress == STARTING)
        begin(writer);
    if (progress == FAILED)
        return false;
    uint32_t wakeups = mailbox_wakeups();
    mailbox_avoid_caller_cpu();
    mailbox_note_writer();
    answer_request(writer);
    control_answer(writer);
    drain_queued(writer);
    snapshot_if_triggered(writer);
    if (settings.backlog == BACKLOG_DROP)
        live_area_prepare_spares();
    uint64_t job_due_ns = added_job ? added_job(writer) : UINT64_MAX;
    if (!job_due_ns)
        return false;
    uint64_t now_ns = os_monotonic_ns();
    uint64_t timer_due_ns = least(pausing_check_timers(writer, now_ns), beat_keep(now_ns));
    timer_due_ns = least(timer_due_ns, job_due_ns > now_ns ? job_due_ns : now_ns + 1);
    os_make_hidden_thread_urgent(writer->lending.lent_count);
    if (writer->lending.lent_count)
        timer_due_ns = least(timer_due_ns, now_ns + LENDING_LOOK_NS);
    if (now_ns >= schedule->sweep_due_ns && !follow_program(writer))
        return false;
    /* Among thousands of threads, scans would take longer than the attach that they hold up. */
    if (now_ns >= schedule->scan_due_ns && !this_process.threads.expects_prepared)
        scan(writer, now_ns);
    if (threads_need_sweep() || now_ns >= schedule->sweep_due_ns) {
        sweep(writer, now_ns);
    } else if (may_sleep && (!writer_is_open(writer) || !early_patching_step(&writer->patcher))) {
        cost_samples_note_sleep();
        mailbox_sleep(wakeups, least(timer_due_ns, schedule->sweep_due_ns) - now_ns);
        cost_samples_note_waking();
    }
    return true;
}

bool writer_start(struct patcher_hooks hooks)
{
    memset(&process_writer, 0, sizeof process_writer);
    process_writer.patcher.hooks = hooks;
    progress = STARTING;
    if (settings.mode != MODE_OFF)
        live_area_guard();
    int error = os_start_hidden_thread(take_turn);
    if (error) {
        run_use_record_of_ancestor();
        recording_fail("start", "the writer thread", os_error_text(error));
        return false;
    }
    while (progress == STARTING && mailbox_await(&progress, STARTING))
        continue;
    return progress == STARTED;
}

void writer_add_job(uint64_t (*job)(struct writer *writer))
{
    added_job = job;
}

static void finish(struct writer *writer, void *caller)
{
    snapshot_if_triggered(writer);
    finish_trace(writer, *(const uint64_t *)caller);
}

void writer_finish(void)
{
    uint64_t caller = os_thread_id();
    mailbox_call((struct request){finish, &caller, true});
}
