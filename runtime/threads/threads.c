#include "runtime/threads/threads.h"

#include <string.h>

#include "runtime/state/clock.h"
#include "runtime/state/failure.h"
#include "runtime/state/heap.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

enum {
    /* After so many threads have begun to exit, the writer is woken to look for ended ones. */
    EXITS_PER_SWEEP = 128,
    /* With so many ended threads still to be drained, a new thread waits for the writer. */
    UNRELEASED_LIMIT = 512,
    HAS_RECORD = 1,
};

static struct thread_records *const threads = &this_process.threads;

struct live_memory thread_add_block(struct thread *thread, size_t bytes, bool may_wait)
{
    if (!buffer_reserve(&thread->blocks, sizeof(struct live_memory)))
        return (struct live_memory){0};
    struct live_memory memory = may_wait ? live_allocate(bytes) : live_allocate_at_once(bytes);
    if (memory.at)
        buffer_put(&thread->blocks, &memory, sizeof memory);
    return memory;
}

static void take_back_released(void)
{
    for (struct thread *thread = atomic_exchange(&threads->released, NULL), *next; thread;
         thread = next) {
        const struct live_memory *blocks = (const struct live_memory *)thread->blocks.data;
        for (size_t i = 0; i < thread->blocks.bytes / sizeof *blocks; i++)
            live_free(blocks[i]);
        thread->blocks.bytes = 0;
        next = thread->next_free;
        thread->next_free = threads->reusable;
        threads->reusable = thread;
    }
}

void threads_free_released_blocks(void)
{
    lock_take(&threads->lock);
    take_back_released();
    lock_release(&threads->lock);
}

static struct thread *take_record(void)
{
    take_back_released();
    struct thread *thread = threads->reusable;
    if (thread) {
        threads->reusable = thread->next_free;
        return thread;
    }
    struct live_memory memory = live_allocate(sizeof(struct live_thread));
    thread = memory.at ? heap_allocate(sizeof *thread) : NULL;
    if (!thread)
        return NULL;
    thread->live = memset(memory.at, 0, sizeof(struct live_thread));
    if (memory.offset) {
        thread->live->next = live_area_header()->first_thread;
        live_area_header()->first_thread = memory.offset;
    }
    thread->next = threads->all;
    threads->all = thread;
    return thread;
}

static void begin_accounting(struct thread *thread, uint64_t cpu_ns)
{
    const struct loading *loading = &this_process.loading;
    uint64_t loading_ns = loading->os_id == thread->live->os_id ? loading->thread_ns : 0;
    uint64_t now_ns = thread->live->cpu_ns;
    uint64_t start_ticks = now_ns > cpu_ns ? clock_ticks_of_ns(now_ns - cpu_ns) : 0;
    thread->accounted = (struct accounted_time){.correction_ticks = -(int64_t)start_ticks,
                                                .base_ns = cpu_ns,
                                                .pooled_ns = sure_cpu_ns(cpu_ns, loading_ns),
                                                .cpu_ns = cpu_ns,
                                                .recorded.ticks = thread->cpu_read_ticks};
}

/* `os_id` is 0 for the calling thread. */
static struct thread *begin_record(struct thread *thread, uint64_t os_id, uint64_t cpu_ns)
{
    if (!thread) {
        recording_fail("record", "a thread", "out of memory");
        return NULL;
    }

    struct live_thread *live = thread->live;
    live->state = live->repairs = live->stray_exits = live->switches = live->guesses = 0;
    live->written = live->flags = live->quiet_share = live->labels = 0;
    live->dropped_events = 0;
    thread_give_name(thread, (char[LIVE_GIVEN_NAME_BYTES]){0});
    thread->is_detached = true;
    live->os_id = os_id ? os_id : os_thread_id();
    os_thread_name(os_id, live->name);
    thread->stack.capacity = thread->own.sparse_windows = 0;
    thread->stack.identity = (struct stack_identity){.is_own = true};
    thread->stack.was_taken = false;
    thread->stack.outermost_sp = thread->own.name_doublings = 0;
    thread->own.gaps = (struct gap_watch){0};
    if (!thread_stack_grow(thread) || !ring_buffer_create(thread)) {
        recording_fail("record", "a thread", "out of memory");
        return NULL;
    }
    live->has_wait_kinds = thread->writer.stream.has_wait_kinds = true;
    thread->wait_kinds = (struct wait_kinds){0};
    thread->wait_kinds.has_switches = os_thread_switches(os_id, &thread->wait_kinds.switches);
    thread->wait_kinds.switches.voluntary -= thread->wait_kinds.switches.is_blocked;
    live->cpu_ns = os_thread_cpu_ns(os_id);
    thread->cpu_read_ticks = thread->own.name_read_ticks = clock_ticks();
    begin_accounting(thread, cpu_ns);
    live->id = thread->writer.stream.thread = threads_new_id();
    thread->status = THREAD_RUNNING;
    return thread;
}

/* With the lock. It leaves a mark, so that the writer prepares no record for this thread later. */
static struct thread *take_prepared(void)
{
    if (!threads->expects_prepared && !threads->prepared.count)
        return NULL;
    uint64_t os_id = os_thread_id();
    uint64_t *entry = threads->expects_prepared || map_get(&threads->prepared, os_id)
                          ? map_at(&threads->prepared, os_id)
                          : NULL;
    struct thread *thread = entry && *entry != HAS_RECORD ? (struct thread *)*entry : NULL;
    if (entry)
        *entry = HAS_RECORD;
    return thread && thread->live->os_id == os_id && atomic_exchange(&thread->is_prepared, false)
               ? thread
               : NULL;
}

struct thread *thread_create(uint64_t cpu_ns)
{
    if (settings.backlog == BACKLOG_WAIT && threads->unreleased >= UNRELEASED_LIMIT &&
        !threads->released && !threads->reusable)
        mailbox_call((struct request){.drain_first = true});
    lock_take(&threads->lock);
    struct thread *prepared = take_prepared();
    struct thread *thread = prepared ? NULL : take_record();
    lock_release(&threads->lock);
    return prepared ? prepared : begin_record(thread, 0, cpu_ns);
}

void threads_expect_prepared(bool is_expected)
{
    threads->expects_prepared = is_expected;
}

bool threads_try_lock(void)
{
    if (!lock_try(&threads->lock))
        return false;
    if (live_area_try_lock())
        return true;
    lock_release(&threads->lock);
    return false;
}

void threads_unlock(void)
{
    live_area_unlock();
    lock_release(&threads->lock);
}

struct thread *thread_prepare(uint64_t os_id)
{
    uint64_t cpu_ns = os_thread_cpu_ns(os_id);
    uint64_t *entry = os_thread_exists(os_id) ? map_at(&threads->prepared, os_id) : NULL;
    struct thread *thread = entry && !*entry ? begin_record(take_record(), os_id, cpu_ns) : NULL;
    if (thread) {
        thread->is_prepared = true;
        *entry = (uintptr_t)thread;
    }
    return thread;
}

void threads_notice_silent_exits(void)
{
    for (struct thread *thread = threads->all; thread; thread = thread->next)
        if (thread->is_prepared && !os_thread_exists(thread->live->os_id) &&
            atomic_exchange(&thread->is_prepared, false))
            thread_begin_exit(thread);
}

void thread_ask_for_drain(struct thread *thread)
{
    if (atomic_exchange(&thread->is_queued, true))
        return;
    thread->next_in_queue = threads->queue;
    while (!atomic_compare_exchange_weak(&threads->queue, &thread->next_in_queue, thread))
        continue;
    mailbox_wake();
}

void thread_begin_exit(struct thread *thread)
{
    if (atomic_exchange(&thread->status, THREAD_EXITING) == THREAD_EXITING)
        return;
    threads->unreleased++;
    if (++threads->exits_since_sweep == EXITS_PER_SWEEP)
        mailbox_wake();
}

void thread_give_name(struct thread *thread, const char name[LIVE_GIVEN_NAME_BYTES])
{
    memcpy(thread->own.given_name, name, LIVE_GIVEN_NAME_BYTES);
    memcpy(thread->live->given_name, name, LIVE_GIVEN_NAME_BYTES);
}

uint64_t thread_waited_ticks(const struct thread *thread, uint64_t now_ticks, uint64_t cpu_ns,
                             uint64_t gap_ticks)
{
    uint64_t then_ns = thread->live->cpu_ns;
    uint64_t ran_until = thread->cpu_read_ticks + clock_ticks_of_ns(cpu_ns - then_ns);
    /* A coarse CPU clock may lag by a step, which would show a running thread as waiting. */
    if (!cpu_ns || cpu_ns < then_ns ||
        ran_until + 2 * clock_ticks_of_ns(os_thread_cpu_step_ns()) >= now_ticks)
        return 0;
    return now_ticks - ran_until < gap_ticks ? now_ticks - ran_until : gap_ticks;
}

struct thread *threads_first(void)
{
    return threads->all;
}

struct thread *threads_take_queue(void)
{
    return atomic_exchange(&threads->queue, NULL);
}

bool threads_need_sweep(void)
{
    if (threads->exits_since_sweep < EXITS_PER_SWEEP)
        return false;
    threads->exits_since_sweep = 0;
    return true;
}

void thread_release(struct thread *thread)
{
    thread->live->id = 0;
    thread->writer.is_announced = thread->writer.is_absent = thread->writer.has_events_in_file =
        false;
    thread->writer.totals = (struct replay_totals){0};
    this_process.thread_holds -= atomic_exchange(&thread->holds, 0);
    encoder_stream_deinit(&thread->writer.stream);
    ring_buffer_release(thread);
    thread->status = THREAD_FREE;
    threads->unreleased--;
    thread->next_free = threads->released;
    while (!atomic_compare_exchange_weak(&threads->released, &thread->next_free, thread))
        continue;
}

uint32_t threads_new_id(void)
{
    /* The count wraps in a server that starts a thread for each request, and 0 is no id. */
    uint32_t id = 0;
    while (id == 0 || id == POOL_THREAD_ID)
        id = ++threads->last_id;
    return id;
}
