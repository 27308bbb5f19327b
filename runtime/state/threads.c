#include "runtime/state/threads.h"

#include <string.h>

#include "core/format/slot.h"
#include "runtime/state/clock.h"
#include "runtime/state/heap.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"

enum {
    FIRST_STACK_BYTES = 2 << 10,
    SLOT_ORDER = 3,
    RING_SIZES = 4,
    /* A thread earns a ring buffer by writing this share of its slots. */
    RING_EARNING_SHARE = 16,
    /* Rings are held by threads that were busy once, so there are more for those that are now. */
    WAITS_TO_PROVE_NEED = 64,
    SLOTS_TO_PROVE_NEED = 1 << 14,
    NEEDY_FACTOR = 4,
    EXITS_PER_SWEEP = 128,
    UNRELEASED_LIMIT = 512,
};

/* From a page for an idle thread to a ring buffer that holds four chunks. The larger ones are few,
 * so that memory is bounded however many threads have once been busy. */
static const struct {
    unsigned order;
    uint32_t most;
} ring_sizes[RING_SIZES] = {{9, UINT32_MAX}, {12, 256}, {15, 96}, {19, 16}};

_Atomic unsigned recording_state;

static struct threads {
    struct lock lock;
    struct thread *_Atomic all, *_Atomic queue, *_Atomic released;
    struct thread *reusable;
    _Atomic uint32_t last_id, exits_since_sweep, unreleased;
    _Atomic uint32_t ring_counts[RING_SIZES];
} threads;

void recording_fail(const char *action, const char *object, const char *reason)
{
    live_area_set_flag(LIVE_PARTIAL, true);
    if (atomic_exchange(&recording_state, RECORDING_FAILED) == RECORDING_FAILED)
        return;
    struct buffer text = {0};
    text_append(&text, "cannot %s %s: %s; the program runs on untraced", action, object, reason);
    const char *message =
        text.failed ? "out of memory; the program runs on untraced" : text_of(&text);
    message_post(TO_BOTH, "%s", message);
    run_note_failure(span_of_text(message));
    buffer_deinit(&text);
}

static struct live_memory add_block(struct thread *thread, size_t bytes, bool may_wait)
{
    if (!buffer_reserve(&thread->blocks, sizeof(struct live_memory)))
        return (struct live_memory){0};
    struct live_memory memory = may_wait ? live_allocate(bytes) : live_allocate_at_once(bytes);
    if (memory.at)
        buffer_put(&thread->blocks, &memory, sizeof memory);
    return memory;
}

static bool replace_ring(struct thread *thread, unsigned size)
{
    unsigned order = ring_sizes[size].order;
    struct live_memory memory = add_block(thread, (size_t)1 << (order + SLOT_ORDER),
                                          size == 0 || settings.backlog == BACKLOG_WAIT);
    if (!memory.at)
        return false;
    const uint64_t *old = (const uint64_t *)live_block_offset(thread->buffer.block);
    uint64_t old_mask = live_block_items(thread->buffer.block) - 1;
    uint32_t cursor = live_cursor(thread->live->state);
    for (uint32_t position = thread->buffer.freed; position != cursor; position++)
        ((uint64_t *)memory.at)[position & ((1u << order) - 1)] = old[position & old_mask];
    thread->buffer.block = live_block((uintptr_t)memory.at, order);
    thread->live->ring_buffer = memory.offset ? live_block(memory.offset, order) : 0;
    return true;
}

static uint32_t most_rings(const struct thread *thread, unsigned size)
{
    bool is_needy = thread->buffer.waits >= WAITS_TO_PROVE_NEED &&
                    live_cursor(thread->live->state) >= SLOTS_TO_PROVE_NEED;
    return ring_sizes[size].most * (is_needy ? NEEDY_FACTOR : 1);
}

/* 0 if there is none to be had. */
static unsigned next_ring_size(const struct thread *thread)
{
    uint32_t cursor = live_cursor(thread->live->state);
    for (unsigned size = 1; size < RING_SIZES; size++)
        if (thread->buffer.sizes >> size == 0 &&
            threads.ring_counts[size] < most_rings(thread, size) &&
            cursor >= (1u << ring_sizes[size].order) / RING_EARNING_SHARE)
            return size;
    return 0;
}

bool ring_buffer_may_grow(const struct thread *thread)
{
    return next_ring_size(thread) != 0;
}

/* It is counted first, since thousands of threads may come by while one waits for its memory. */
bool ring_buffer_grow(struct thread *thread)
{
    unsigned size = next_ring_size(thread);
    if (size == 0)
        return false;
    if (threads.ring_counts[size]++ < most_rings(thread, size) && replace_ring(thread, size)) {
        thread->buffer.sizes |= 1u << size;
        return true;
    }
    threads.ring_counts[size]--;
    return false;
}

bool thread_grow_stack(struct thread *thread)
{
    size_t used_bytes = thread->stack.capacity * sizeof(struct live_frame);
    if (thread->stack.capacity > LIMIT_STACK_FRAMES) {
        recording_fail("record", "a stack", "it is deeper than 16,777,216 frames");
        return false;
    }
    struct live_memory memory =
        add_block(thread, used_bytes ? used_bytes * 2 : FIRST_STACK_BYTES, true);
    if (!memory.at) {
        recording_fail("record", "a stack", "out of memory");
        return false;
    }
    /* Clearing takes the page faults now, while they count as the tracer's time. */
    size_t bytes = (size_t)1 << memory.order;
    memset(memory.at, 0, bytes);
    if (used_bytes)
        memcpy(memory.at, thread->stack.frames, used_bytes);
    size_t capacity = bytes / sizeof(struct live_frame);
    thread->stack.frames = memory.at;
    thread->stack.capacity =
        capacity > LIMIT_STACK_FRAMES ? LIMIT_STACK_FRAMES + 1 : (uint32_t)capacity;
    thread->live->frames = memory.offset ? live_block(memory.offset, memory.order) : 0;
    return true;
}

static void take_back_released(void)
{
    for (struct thread *thread = atomic_exchange(&threads.released, NULL), *next; thread;
         thread = next) {
        const struct live_memory *blocks = (const struct live_memory *)thread->blocks.data;
        for (size_t i = 0; i < thread->blocks.bytes / sizeof *blocks; i++)
            live_free(blocks[i]);
        thread->blocks.bytes = 0;
        next = thread->next_free;
        thread->next_free = threads.reusable;
        threads.reusable = thread;
    }
}

static struct thread *take_record(void)
{
    take_back_released();
    struct thread *thread = threads.reusable;
    if (thread) {
        threads.reusable = thread->next_free;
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
    thread->next = threads.all;
    threads.all = thread;
    return thread;
}

struct thread *thread_create(void)
{
    if (settings.backlog == BACKLOG_WAIT && threads.unreleased >= UNRELEASED_LIMIT &&
        !threads.released && !threads.reusable)
        mailbox_call((struct request){.drain_first = true});
    lock_take(&threads.lock);
    struct thread *thread = take_record();
    lock_release(&threads.lock);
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
    live->os_id = os_thread_id();
    os_thread_name(0, live->name);
    thread->stack.capacity = thread->own.sparse_windows = thread->buffer.waits = 0;
    thread->buffer.freed = 0;
    thread->stack.identity = (struct stack_identity){.is_own = true};
    thread->stack.was_taken = false;
    thread->stack.outermost_sp = thread->own.name_doublings = 0;
    thread->own.gaps = (struct gap_watch){0};
    if (!thread_grow_stack(thread) || !replace_ring(thread, 0)) {
        recording_fail("record", "a thread", "out of memory");
        return NULL;
    }
    live->cpu_ns = os_thread_cpu_ns(0);
    thread->cpu_read_ticks = thread->own.name_read_ticks = clock_ticks();
    live->id = thread->writer.stream.thread = threads_new_id();
    thread->status = THREAD_RUNNING;
    return thread;
}

void thread_ask_for_drain(struct thread *thread)
{
    if (atomic_exchange(&thread->is_queued, true))
        return;
    thread->next_in_queue = threads.queue;
    while (!atomic_compare_exchange_weak(&threads.queue, &thread->next_in_queue, thread))
        continue;
    mailbox_wake();
}

void thread_begin_exit(struct thread *thread)
{
    if (atomic_exchange(&thread->status, THREAD_EXITING) == THREAD_EXITING)
        return;
    threads.unreleased++;
    if (++threads.exits_since_sweep == EXITS_PER_SWEEP)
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
    /* A coarse clock shows a thread that runs as waiting, for up to a step. */
    if (!cpu_ns || cpu_ns < then_ns ||
        ran_until + 2 * clock_ticks_of_ns(os_thread_cpu_step_ns()) >= now_ticks)
        return 0;
    return now_ticks - ran_until < gap_ticks ? now_ticks - ran_until : gap_ticks;
}

struct thread *threads_first(void)
{
    return threads.all;
}

struct thread *threads_take_queue(void)
{
    return atomic_exchange(&threads.queue, NULL);
}

bool threads_need_sweep(void)
{
    if (threads.exits_since_sweep < EXITS_PER_SWEEP)
        return false;
    threads.exits_since_sweep = 0;
    return true;
}

void ring_buffer_vacate(const struct thread *thread, uint32_t from, uint32_t to)
{
    uint64_t block = thread->buffer.block;
    uint64_t *ring_buffer = (uint64_t *)live_block_offset(block);
    size_t size = live_block_items(block), start = from & (size - 1);
    /* The cursor of a live file that was emptied can be anywhere. */
    size_t count = to - from < size ? to - from : size;
    size_t before_end = count < size - start ? count : size - start;
    memset(ring_buffer + start, (uint8_t)VACANT_SLOT, before_end * sizeof *ring_buffer);
    memset(ring_buffer, (uint8_t)VACANT_SLOT, (count - before_end) * sizeof *ring_buffer);
}

/* Takes the page faults of about so many of the coming slots, which would otherwise hold up the
 * thread for some tens of microseconds a stride. */
void ring_buffer_touch(const struct thread *thread, uint32_t slots)
{
    uint64_t block = thread->buffer.block;
    volatile uint64_t *ring_buffer = (uint64_t *)live_block_offset(block);
    uint32_t size = (uint32_t)live_block_items(block);
    /* Clang makes a load of an addition that it knows to be of nothing. */
    uint64_t nothing = 0;
    __asm__("" : "+r"(nothing));
    for (uint32_t ahead = SLOTS_PER_PAGE; ahead < size && ahead < slots + 2 * STRIDE_SLOTS;
         ahead += SLOTS_PER_PAGE)
        __atomic_fetch_add(&ring_buffer[(thread->writer.stream.position + ahead) & (size - 1)],
                           nothing, __ATOMIC_RELAXED);
}

/* A reader of the live file trusts slots until `written` has passed them, so that comes first. The
 * last slot stays, since the thread finds its last stamp there. */
void ring_buffer_mark_written(struct thread *thread)
{
    uint32_t position = thread->writer.stream.position;
    thread->live->written = position;
    atomic_thread_fence(memory_order_seq_cst);
    if (position != thread->buffer.freed) {
        ring_buffer_vacate(thread, thread->buffer.freed, position - 1);
        thread->buffer.freed = position - 1;
    }
    if (atomic_exchange(&thread->buffer.is_waiting, false))
        os_wake(&thread->buffer.freed, 1);
}

void thread_release(struct thread *thread)
{
    thread->live->id = 0;
    thread->writer.is_announced = thread->writer.is_absent = thread->writer.has_events_in_file =
        false;
    thread->writer.totals = (struct replay_totals){0};
    tracing.thread_holds -= atomic_exchange(&thread->holds, 0);
    encoder_stream_deinit(&thread->writer.stream);
    for (unsigned size = 0; size < RING_SIZES; size++)
        threads.ring_counts[size] -= thread->buffer.sizes >> size & 1;
    thread->buffer.sizes = 0;
    thread->status = THREAD_FREE;
    threads.unreleased--;
    thread->next_free = threads.released;
    while (!atomic_compare_exchange_weak(&threads.released, &thread->next_free, thread))
        continue;
}

uint32_t threads_new_id(void)
{
    /* A server with a thread for each request comes round to 0, which is no id. */
    uint32_t id = ++threads.last_id;
    return id ? id : ++threads.last_id;
}

void threads_reset_after_fork(void)
{
    threads = (struct threads){0};
    recording_state = RECORDING_ON;
}
