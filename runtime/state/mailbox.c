#include "runtime/state/mailbox.h"

#include "runtime/state/clock.h"
#include "runtime/state/failure.h"
#include "runtime/state/lock.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

enum { PATIENCE_MS = 100, IN_DEMAND_TICKS = 1 << 24 };

static struct mailbox *const mailbox = &this_process.mailbox;

void mailbox_wake(void)
{
    mailbox->wakeups++;
    if (mailbox->is_asleep)
        os_wake(&mailbox->wakeups, 1);
}

void mailbox_note_caller_cpu(bool caller_goes_on)
{
    if (settings.pins_writer)
        return;
    int cpu = os_current_cpu() + 1, last_cpu = atomic_exchange(&mailbox->last_cpu, cpu);
    mailbox->cpu_to_avoid = caller_goes_on && (cpu == last_cpu || !last_cpu) ? cpu : 0;
}

void mailbox_avoid_caller_cpu(void)
{
    int cpu = mailbox->cpu_to_avoid;
    if (cpu != mailbox->avoided_cpu)
        os_steer_hidden_thread(cpu - 1);
    mailbox->avoided_cpu = cpu;
}

void mailbox_note_writer(void)
{
    if (!mailbox->has_seen_preemption)
        return;
    mailbox->writer_cpu_ns = os_thread_cpu_ns(0);
    mailbox->writer_cpu = os_current_cpu();
    mailbox->writer_id = os_thread_id();
}

uint64_t mailbox_noted_writer_ns(void)
{
    return mailbox->writer_cpu_ns;
}

uint64_t mailbox_rival_writer_ns(void)
{
    if (!mailbox->has_seen_preemption)
        mailbox->has_seen_preemption = true;
    uint64_t id = mailbox->writer_id;
    return id && mailbox->writer_cpu == os_current_cpu() ? os_thread_cpu_ns(id) : 0;
}

bool mailbox_await(_Atomic uint32_t *word, uint32_t value)
{
    if (os_hidden_thread_has_died()) {
        uint64_t signals = os_block_signals();
        recording_fail("write", "the trace", "the writer thread was ended, as by a seccomp filter");
        os_restore_signals(signals);
        return false;
    }
    if (os_stand_in())
        return true;
    os_wait(word, value, PATIENCE_MS * NS_PER_MS);
    if (*word == value)
        os_admit_fatal_signals();
    return true;
}

bool mailbox_call(struct request request)
{
    lock_take(&mailbox->callers);
    mailbox->request = request;
    mailbox->is_pending = true;
    mailbox_wake();
    while (mailbox->is_pending && mailbox_await(&mailbox->is_pending, true))
        continue;
    bool is_answered = !mailbox->is_pending;
    lock_release(&mailbox->callers);
    return is_answered;
}

void mailbox_run(request_function *function, void *argument)
{
    uint64_t signals = os_block_signals();
    mailbox_call((struct request){function, argument, false});
    os_restore_signals(signals);
}

uint32_t mailbox_wakeups(void)
{
    return mailbox->wakeups;
}

void mailbox_sleep(uint32_t wakeups, uint64_t timeout_ns)
{
    mailbox->is_asleep = true;
    os_hidden_thread_rests(true);
    os_wait(&mailbox->wakeups, wakeups, timeout_ns);
    os_hidden_thread_rests(false);
    mailbox->is_asleep = false;
}

const struct request *mailbox_peek(void)
{
    return mailbox->is_pending ? &mailbox->request : NULL;
}

void mailbox_answer(struct writer *writer)
{
    if (mailbox->request.function)
        mailbox->request.function(writer, mailbox->request.argument);
    mailbox->is_pending = false;
    os_wake(&mailbox->is_pending, 1);
    mailbox->answered_ticks = clock_ticks();
}

bool mailbox_is_in_demand(void)
{
    return clock_ticks() - mailbox->answered_ticks < IN_DEMAND_TICKS;
}
