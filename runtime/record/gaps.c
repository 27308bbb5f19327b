#include "runtime/record/gaps.h"

#include "core/base/arithmetic.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"

enum {
    SHORT_GAP_TICKS = 1 << 13,
    WATCHED_READINGS = 64, /* how many readings without a wait end the watch on short gaps */
    /* The CPU clock is read at least this often. Otherwise waits that no gap was charged with would
     * pile up, and be blamed on a later gap. */
    CPU_READING_TICKS = 1 << 22,
    /* The thread's name is read again after this long. Most threads are named as they start, and a
     * reading costs a server that has just woken some microseconds, so the interval doubles a few
     * times. */
    NAME_READING_TICKS = 1 << 26,
    NAME_READING_DOUBLINGS = 4,
};

static void note_cpu_time(uint64_t cpu_ns, uint64_t ticks)
{
    struct thread *thread = this_thread.record;
    thread->live->cpu_ns = cpu_ns;
    thread->cpu_read_ticks = ticks;
    thread->own.gaps.writer_ns = greatest(thread->own.gaps.writer_ns, mailbox_noted_writer_ns());
    if (ticks - thread->own.name_read_ticks >= (uint64_t)NAME_READING_TICKS
                                                   << thread->own.name_doublings) {
        os_thread_name(0, thread->live->name);
        thread->own.name_read_ticks = ticks;
        thread->own.name_doublings += thread->own.name_doublings < NAME_READING_DOUBLINGS;
    }
}

/* Short gaps normally get no reading of the CPU clock, so waits in them add up and would be blamed
 * on the next long gap. When that may be happening, short gaps get readings too, for as long as
 * those keep finding waits. */
static void watch_short_gaps(struct gap_watch *watch, int64_t gap_ticks, uint64_t waited_ticks)
{
    if (gap_ticks < LONG_GAP_TICKS && watch->readings) {
        watch->readings = waited_ticks ? WATCHED_READINGS : watch->readings - 1;
        watch->hints_to_ignore = watch->readings ? 0 : WATCHED_READINGS;
    } else if (waited_ticks && watch->unread_ticks > waited_ticks / 8) {
        if (watch->hints_to_ignore)
            watch->hints_to_ignore--;
        else
            watch->readings = WATCHED_READINGS;
    }
    watch->unread_ticks = 0;
}

static bool put_wait(struct recording *recording, uint64_t ticks, enum wait_kind kind)
{
    return !ticks || recording_put(recording, slot_wait(ticks, kind), 0);
}

/* Where the writer has had the thread's processor, the preemption is the tracer's own doing, and so
 * a stall. `since_ns` is the writer's CPU time as of the reading before. */
static uint64_t ticks_behind_writer(struct gap_watch *watch, uint64_t since_ns,
                                    uint64_t preempted_ticks)
{
    uint64_t writer_ns = preempted_ticks ? mailbox_rival_writer_ns() : 0;
    watch->writer_ns = writer_ns ? writer_ns : watch->writer_ns;
    return since_ns ? least(clock_ticks_of_ns(less(writer_ns, since_ns)), preempted_ticks) : 0;
}

uint64_t gaps_waited_in_stall(uint64_t now_ticks, uint64_t stall_ticks)
{
    uint64_t cpu_ns = os_thread_cpu_ns(0);
    uint64_t waited_ticks = thread_waited_ticks(this_thread.record, now_ticks, cpu_ns, stall_ticks);
    note_cpu_time(cpu_ns, now_ticks);
    wait_kinds_restart(&this_thread.record->wait_kinds);
    return waited_ticks;
}

/* `gap_ticks` is 0 unless the reading is for the gap that has just ended. A server gets here on
 * every request, so the clock is read without the system calls that block signals. */
static bool read_cpu_clock(struct recording *recording, uint64_t gap_ticks)
{
    struct thread *thread = this_thread.record;
    uint64_t now_ticks = clock_ticks();
    uint64_t cpu_ns = os_thread_cpu_ns(0);
    if (!recording_is_undisturbed(recording))
        return false;
    uint64_t waited_ticks =
        thread_waited_ticks(thread, recording->ticks, cpu_ns, gap_ticks ? gap_ticks : UINT64_MAX);
    /* The two clocks are read a moment apart, so a small difference is not a wait. */
    waited_ticks = waited_ticks < SHORT_GAP_TICKS / 2 ? 0 : waited_ticks;
    uint64_t writer_ns = thread->own.gaps.writer_ns;
    note_cpu_time(cpu_ns, now_ticks);
    watch_short_gaps(&thread->own.gaps, gap_ticks ? (int64_t)gap_ticks : LONG_GAP_TICKS,
                     waited_ticks);
    struct wait_parts parts = {0};
    if (!gap_ticks)
        wait_kinds_restart(&thread->wait_kinds);
    else if (waited_ticks)
        parts = wait_kinds_divide(&thread->wait_kinds,
                                  (struct waiting_gap){top_of(recording->state)->function,
                                                       gap_ticks - waited_ticks, waited_ticks});
    uint64_t stall_ticks = ticks_behind_writer(&thread->own.gaps, writer_ns, parts.preempted);
    accounted_time_add_stall(&thread->accounted, live_depth(recording->state), stall_ticks,
                             stall_ticks);
    if (messages_await_printing() && recording_block(recording))
        messages_print();
    recording->owes_stamp = true;
    return !gap_ticks ||
           ((!stall_ticks || recording_put(recording, slot_untimed(SLOT_STALL, stall_ticks), 0)) &&
            put_wait(recording, parts.blocked, WAIT_BLOCKED) &&
            put_wait(recording, parts.preempted - stall_ticks, WAIT_PREEMPTED) &&
            put_wait(recording, waited_ticks - parts.blocked - parts.preempted, WAIT_UNKNOWN));
}

bool gaps_close(struct recording *recording)
{
    if (recording->ticks - this_thread.epoch_ticks <= SLOT_LOW_MASK || this_thread.is_detached)
        return true;
    struct thread *thread = this_thread.record;
    int64_t gap_ticks =
        recording->last_ticks ? (int64_t)(recording->ticks - recording->last_ticks) : 0;
    bool is_read = gap_ticks >= (thread->own.gaps.readings ? SHORT_GAP_TICKS : LONG_GAP_TICKS);
    if (!is_read && gap_ticks >= SHORT_GAP_TICKS)
        thread->own.gaps.unread_ticks += (uint64_t)gap_ticks;
    uint64_t unread_ticks = recording->ticks - thread->cpu_read_ticks;
    bool is_due = (is_read || unread_ticks >= CPU_READING_TICKS) &&
                  unread_ticks >= clock_ticks_of_ns(os_thread_cpu_step_ns());
    return !is_due || read_cpu_clock(recording, is_read ? (uint64_t)gap_ticks : 0);
}
