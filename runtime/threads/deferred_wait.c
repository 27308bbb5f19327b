#include "runtime/threads/deferred_wait.h"

#include "core/format/slot.h"
#include "runtime/state/clock.h"
#include "runtime/threads/threads.h"

/* Moving the time of the last reading keeps the gap out of the wait that the next one finds. */
bool deferred_wait_begin(struct thread *thread, uint32_t position, uint64_t gap_ticks,
                         uint64_t read_ticks)
{
    if (!atomic_compare_exchange_strong(&thread->cpu_read_ticks, &read_ticks,
                                        read_ticks + gap_ticks))
        return false;
    atomic_store_explicit(&thread->deferred.position, position, memory_order_relaxed);
    atomic_store_explicit(&thread->deferred.gap_ticks, gap_ticks, memory_order_release);
    return true;
}

uint64_t deferred_wait_ran_ticks(const struct thread *thread, uint64_t now_ticks, uint64_t cpu_ns)
{
    uint64_t then_ns = thread->live->cpu_ns, gap_ticks = thread->deferred.gap_ticks;
    uint64_t ran_until = thread->cpu_read_ticks + clock_ticks_of_ns(cpu_ns - then_ns);
    if (cpu_ns < then_ns || ran_until <= now_ticks)
        return 0;
    return ran_until - now_ticks < gap_ticks ? ran_until - now_ticks : gap_ticks;
}

static void correct(struct thread *thread, struct deferred_wait *wait, uint64_t read_ticks,
                    uint64_t ran_ticks, enum wait_kind kind)
{
    uint64_t block = thread->buffer.block, guess = slot_wait(wait->gap_ticks, WAIT_BLOCKED);
    _Atomic uint64_t *slots = (_Atomic uint64_t *)live_block_offset(block);
    if (ran_ticks <= wait->gap_ticks &&
        atomic_compare_exchange_strong(&slots[wait->position & (live_block_items(block) - 1)],
                                       &guess, slot_wait(wait->gap_ticks - ran_ticks, kind)))
        atomic_compare_exchange_strong(&thread->cpu_read_ticks, &read_ticks,
                                       read_ticks - ran_ticks);
}

void deferred_wait_correct(struct thread *thread, uint64_t ran_ticks, enum wait_kind kind)
{
    correct(thread, &thread->deferred, thread->cpu_read_ticks, ran_ticks, kind);
}

/* The thread may go on meanwhile, and defer another wait. The position, which is read before the
 * clocks and again after them, shows that. */
void deferred_wait_settle(struct thread *thread)
{
    struct deferred_wait wait = {thread->deferred.gap_ticks, thread->deferred.position};
    if (!wait.gap_ticks || (int32_t)(wait.position - thread->live->written) < 0)
        return;
    uint64_t read_ticks = thread->cpu_read_ticks, cpu_ns = os_thread_cpu_ns(thread->live->os_id);
    uint64_t ran_ticks = deferred_wait_ran_ticks(thread, clock_ticks(), cpu_ns);
    if (thread->deferred.gap_ticks && thread->deferred.position == wait.position)
        correct(thread, &wait, read_ticks, ran_ticks, WAIT_BLOCKED);
}
