#include "runtime/record/gaps.h"

#include "runtime/state/clock.h"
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
    /* How many gaps in a row show that a thread waits in only one function, and how long it
     * may run in each. */
    STEADY_GAPS = 8,
    STEADY_RUN_TICKS = 1 << 18,
};

static void note_cpu_time(uint64_t cpu_ns, uint64_t ticks)
{
    struct thread *thread = this_thread.record;
    thread->live->cpu_ns = cpu_ns;
    thread->cpu_read_ticks = ticks;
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

static void note_gap(struct gap_watch *watch, struct waiting_gap gap, struct wait_parts parts)
{
    bool is_steady = gap.function == watch->function && gap.ran_ticks < STEADY_RUN_TICKS &&
                     parts.blocked > parts.preempted;
    watch->steady_gaps = is_steady ? watch->steady_gaps + (watch->steady_gaps < STEADY_GAPS) : 0;
    watch->function = gap.function;
}

/* A server wakes up in the same function for each request, and should not have to make a system
 * call before it answers. So the reading waits until the thread enters that function again. One
 * reading then still covers one gap, and tells as much as it would have told at once.
 *
 * If another gap comes first after all, only the sum of the two waits is known. The deferred gap
 * gets as much of it as fits, and its limited length bounds the error. */
static bool may_defer(const struct recording *recording, int64_t gap_ticks)
{
    const struct gap_watch *watch = &this_thread.record->own.gaps;
    const struct live_frame *top = top_of(recording->state);
    return watch->steady_gaps == STEADY_GAPS && top->function == watch->function &&
           recording->call && recording->call->is_exit &&
           !(top->flags & (FRAME_UNTIMED | FRAME_ZONE)) && gap_ticks >= LONG_GAP_TICKS &&
           gap_ticks < CPU_READING_TICKS && !this_thread.awaited_entry;
}

static bool defer(struct recording *recording, uint64_t gap_ticks)
{
    struct thread *thread = this_thread.record;
    uint64_t read_ticks = thread->cpu_read_ticks;
    if (!put_wait(recording, gap_ticks, WAIT_BLOCKED))
        return false;
    recording->owes_stamp = true;
    if (deferred_wait_begin(thread, live_cursor(recording->state) - 1, gap_ticks, read_ticks))
        ONCE(this_thread.awaited_entry) = thread->own.gaps.function;
    return true;
}

/* Returns the deferred gap. Unless it is the only one since the last reading, the counts of
 * switches cannot tell its kind, and it is taken as blocked like those before it. */
static struct waiting_gap end_deferral(uint64_t now_ticks, uint64_t cpu_ns, bool is_alone)
{
    struct thread *thread = this_thread.record;
    uint64_t ran_ticks = deferred_wait_ran_ticks(thread, now_ticks, cpu_ns);
    struct waiting_gap gap = {this_thread.awaited_entry, ran_ticks,
                              thread->deferred.gap_ticks - ran_ticks};
    struct wait_parts parts = {0};
    if (gap.waited_ticks < SHORT_GAP_TICKS / 2)
        gap = (struct waiting_gap){gap.function, thread->deferred.gap_ticks, 0};
    else if (is_alone)
        parts = wait_kinds_divide(&thread->wait_kinds, gap);
    else
        thread->wait_kinds.unasked_waits++;
    deferred_wait_correct(thread, gap.ran_ticks,
                          parts.preempted > parts.blocked ? WAIT_PREEMPTED : WAIT_BLOCKED);
    thread->deferred.gap_ticks = ONCE(this_thread.awaited_entry) = 0;
    note_gap(&thread->own.gaps, gap, parts);
    return gap;
}

uint64_t gaps_waited_in_stall(uint64_t now_ticks, uint64_t stall_ticks)
{
    uint64_t cpu_ns = os_thread_cpu_ns(0);
    if (this_thread.awaited_entry)
        end_deferral(now_ticks, cpu_ns, false);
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
    bool was_deferred = this_thread.awaited_entry;
    struct waiting_gap gap = {0};
    if (was_deferred)
        gap = end_deferral(now_ticks, cpu_ns, !gap_ticks);
    if (gap_ticks || !was_deferred) {
        uint64_t waited_ticks = thread_waited_ticks(thread, recording->ticks, cpu_ns,
                                                    gap_ticks ? gap_ticks : UINT64_MAX);
        /* The two clocks are read a moment apart, so a small difference is not a wait. */
        waited_ticks = waited_ticks < SHORT_GAP_TICKS / 2 ? 0 : waited_ticks;
        gap = (struct waiting_gap){top_of(recording->state)->function, gap_ticks - waited_ticks,
                                   waited_ticks};
    }
    note_cpu_time(cpu_ns, now_ticks);
    watch_short_gaps(&thread->own.gaps, gap_ticks ? (int64_t)gap_ticks : LONG_GAP_TICKS,
                     gap.waited_ticks);
    struct wait_parts parts = {0};
    if (gap_ticks && gap.waited_ticks)
        parts = wait_kinds_divide(&thread->wait_kinds, gap);
    else if (!gap_ticks && !was_deferred)
        wait_kinds_restart(&thread->wait_kinds);
    if (gap_ticks)
        note_gap(&thread->own.gaps, gap, parts);
    if (messages_await_printing() && recording_block(recording))
        messages_print();
    recording->owes_stamp = true;
    return !gap_ticks ||
           (put_wait(recording, parts.blocked, WAIT_BLOCKED) &&
            put_wait(recording, parts.preempted, WAIT_PREEMPTED) &&
            put_wait(recording, gap.waited_ticks - parts.blocked - parts.preempted, WAIT_UNKNOWN));
}

static bool is_entry_to(const struct hook_call *call, uint64_t function)
{
    return !call->is_exit && call->function == function;
}

bool gaps_close(struct recording *recording)
{
    uint64_t awaited = ONCE(this_thread.awaited_entry);
    bool is_due = awaited && (!recording->call || is_entry_to(recording->call, awaited));
    if ((recording->ticks - this_thread.epoch_ticks <= SLOT_LOW_MASK && !is_due) ||
        this_thread.is_detached)
        return true;
    struct thread *thread = this_thread.record;
    int64_t gap_ticks =
        recording->last_ticks ? (int64_t)(recording->ticks - recording->last_ticks) : 0;
    if (may_defer(recording, gap_ticks))
        return defer(recording, (uint64_t)gap_ticks);
    bool is_read = gap_ticks >= (thread->own.gaps.readings ? SHORT_GAP_TICKS : LONG_GAP_TICKS);
    if (!is_read && gap_ticks >= SHORT_GAP_TICKS)
        thread->own.gaps.unread_ticks += (uint64_t)gap_ticks;
    uint64_t unread_ticks = recording->ticks - thread->cpu_read_ticks;
    is_due |= (is_read || unread_ticks >= CPU_READING_TICKS) &&
              unread_ticks >= clock_ticks_of_ns(os_thread_cpu_step_ns());
    return !is_due || read_cpu_clock(recording, is_read ? (uint64_t)gap_ticks : 0);
}
