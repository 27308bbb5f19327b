#include "runtime/writer/writer.h"

#include "runtime/patch/prefilter.h"
#include "runtime/platform/os.h"
#include "runtime/state/failure.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"
#include "runtime/store/store.h"
#include "runtime/store/triggers.h"
#include "runtime/threads/threads.h"
#include "runtime/writer/control.h"
#include "runtime/writer/drain.h"
#include "runtime/writer/pausing.h"
#include "runtime/writer/snapshot.h"

/* Sweeps come early at first, so that the trace of a program that soon crashes has its names. A
 * scan takes longer with more threads, and is then spaced out. */
enum {
    FIRST_SWEEP_MS = 2,
    SWEEP_MS = 50,
    SCAN_MS = 100,
    SCAN_SHARE = 200,
};

enum { STARTING, STARTED, FAILED };

static _Atomic uint32_t progress;
static uint64_t period_ns, sweep_due_ns, scan_due_ns, scan_cost_ns;

static void answer_request(void)
{
    const struct request *request = mailbox_peek();
    if (request && request->drain_first)
        drain_all();
    if (request)
        mailbox_answer();
}

static void begin(void)
{
    int error = settings.pins_writer ? os_pin_hidden_thread(&settings.writer_cpus) : 0;
    if (error)
        message_post(TO_BOTH, "TRACE_WRITER_CPUS is ignored: %s",
                     os_error_is_refusal(error) ? "a seccomp filter forbids choosing cores"
                                                : "this process may use none of those cores");
    bool is_open = drain_open();
    if (is_open)
        pausing_open();
    if (is_open && os_thread_cpu_step_ns())
        message_post(TO_TRACE,
                     "this system counts a thread's time in steps of %zu ms, so waits of less than "
                     "two steps show as running",
                     os_thread_cpu_step_ns() / NS_PER_MS);
    progress = is_open ? STARTED : FAILED;
    os_wake(&progress, 1);
    period_ns = FIRST_SWEEP_MS * NS_PER_MS;
    sweep_due_ns = os_monotonic_ns() + period_ns;
    scan_due_ns = sweep_due_ns + period_ns;
}

static uint64_t own_time_ns(void)
{
    return os_thread_cpu_step_ns() ? os_monotonic_ns() : os_thread_cpu_ns(0);
}

/* Neither a wait for a core nor a single slow scan puts off the next. */
static void take_scan(uint64_t now_ns)
{
    uint64_t start_ns = own_time_ns();
    drain_survey_threads();
    uint64_t earlier_ns = scan_cost_ns;
    scan_cost_ns = own_time_ns() - start_ns;
    scan_due_ns = now_ns + period_ns * (SCAN_MS / SWEEP_MS) +
                  (earlier_ns < scan_cost_ns ? earlier_ns : scan_cost_ns) * SCAN_SHARE;
}

/* False if the writer has to end. */
static bool follow_program(void)
{
    enum os_following following = os_follow_program(true);
    if (following == OS_KEEPS_PRIVILEGES)
        recording_fail("keep", "the writer thread", "it is not allowed to give up its privileges");
    if (following != OS_FOLLOWS)
        drain_finish(0);
    return following == OS_FOLLOWS;
}

/* False when there is no more to do. */
static bool take_turn(bool may_sleep)
{
    if (progress == STARTING)
        begin();
    if (progress == FAILED)
        return false;
    uint32_t wakeups = mailbox_wakeups();
    mailbox_give_way();
    answer_request();
    control_answer();
    drain_queued();
    snapshot_if_triggered();
    if (settings.backlog == BACKLOG_DROP)
        live_area_prepare_spares();
    uint64_t now_ns = os_monotonic_ns();
    uint64_t pause_due_ns = pausing_tend(now_ns);
    if (now_ns >= sweep_due_ns && !follow_program())
        return false;
    if (now_ns >= scan_due_ns)
        take_scan(now_ns);
    if (threads_need_sweep() || now_ns >= sweep_due_ns) {
        if (drain_is_open())
            store_look_for_harm();
        drain_all();
        triggers_look_at_open_calls();
        period_ns = period_ns < SWEEP_MS * NS_PER_MS / 2 ? period_ns * 2 : SWEEP_MS * NS_PER_MS;
        sweep_due_ns = now_ns + period_ns;
    } else if (may_sleep && (!drain_is_open() || !prefilter_step())) {
        mailbox_sleep(wakeups,
                      (pause_due_ns < sweep_due_ns ? pause_due_ns : sweep_due_ns) - now_ns);
    }
    return true;
}

bool writer_start(void)
{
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

static void finish(void *caller)
{
    snapshot_if_triggered();
    drain_finish(*(const uint64_t *)caller);
}

void writer_finish(void)
{
    uint64_t caller = os_thread_id();
    mailbox_call((struct request){finish, &caller, true});
}
