#include "runtime/threads/ring_buffer.h"

#include <string.h>

#include "core/format/slot.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/threads/threads.h"

enum {
    SLOT_ORDER = 3, /* a slot has 2^3 bytes */
    /* Threads that were busy once keep their large buffers. A thread that is busy now shows it by
       waiting often and writing much, and may then exceed the usual count of a size. */
    WAITS_TO_PROVE_NEED = 64,
    SLOTS_TO_PROVE_NEED = 1 << 14,
    ROOMY_ORDER = 15,
    /* A buffer of this size holds two chunks, and is not worth replacing. */
    FINAL_ORDER = 18,
};

/* The sizes range from one page, for an idle thread, to four chunks' worth, in the order in which a
 * thread tries them. A process has only a few of the larger ones, so memory is bounded however many
 * threads are busy. Only as many threads as there are processors can fill a buffer at once. */
static const struct {
    unsigned order;        /* the buffer has 2^order slots */
    uint32_t earned_slots; /* how many a thread must have written */
    uint32_t most;         /* how many threads may have had this size */
    uint32_t more_for_needy, more_for_each_cpu;
} sizes[RING_BUFFER_SIZES] = {
    {9, 0, UINT32_MAX, 0, 0}, {12, 1 << 8, 256, 768, 0},       {ROOMY_ORDER, 1 << 11, 64, 32, 2},
    {19, 1 << 15, 2, 0, 0},   {FINAL_ORDER, 1 << 15, 6, 4, 2},
};

static struct ring_buffers *const all = &this_process.ring_buffers;

static bool replace_block(struct thread *thread, unsigned size)
{
    unsigned order = sizes[size].order;
    struct live_memory memory = thread_add_block(thread, (size_t)1 << (order + SLOT_ORDER),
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

bool ring_buffer_create(struct thread *thread)
{
    thread->buffer.waits = 0;
    thread->buffer.freed = 0;
    return replace_block(thread, 0);
}

void ring_buffer_release(struct thread *thread)
{
    for (unsigned size = 0; size < RING_BUFFER_SIZES; size++)
        all->counts[size] -= thread->buffer.sizes >> size & 1;
    thread->buffer.sizes = 0;
}

void ring_buffer_note_cpu(struct thread *thread)
{
    int current = os_current_cpu();
    thread->buffer.cpu = current;
    unsigned cpu = (unsigned)current % OS_CPU_LIMIT;
    uint64_t bit = (uint64_t)1 << cpu % 64;
    _Atomic uint64_t *word = &all->busy_cpus[cpu / 64];
    if (!(*word & bit) && !(atomic_fetch_or(word, bit) & bit))
        all->busy_cpu_count++;
}

uint32_t ring_buffer_busy_cpus(void)
{
    return all->busy_cpu_count;
}

static uint32_t most_buffers(const struct thread *thread, unsigned size)
{
    bool is_needy = thread->buffer.waits >= WAITS_TO_PROVE_NEED &&
                    live_cursor(thread->live->state) >= SLOTS_TO_PROVE_NEED;
    uint32_t more =
        sizes[size].more_for_needy + sizes[size].more_for_each_cpu * ring_buffer_busy_cpus();
    return sizes[size].most + (is_needy ? more : 0);
}

static bool has_order(const struct thread *thread, unsigned order)
{
    return live_block_items(thread->buffer.block) >> order != 0;
}

bool ring_buffer_is_roomy(const struct thread *thread)
{
    return has_order(thread, ROOMY_ORDER);
}

/* The first larger size that the thread has earned and that is still to be had, or 0. */
static unsigned next_size(const struct thread *thread)
{
    uint32_t cursor = live_cursor(thread->live->state);
    for (unsigned size = 1; size < RING_BUFFER_SIZES && !has_order(thread, FINAL_ORDER); size++)
        if (!has_order(thread, sizes[size].order) &&
            all->counts[size] < most_buffers(thread, size) && cursor >= sizes[size].earned_slots)
            return size;
    return 0;
}

bool ring_buffer_may_grow(const struct thread *thread)
{
    return next_size(thread) != 0;
}

/* The new buffer is counted before it is allocated, since thousands of threads may get here while
 * one waits for its memory. */
bool ring_buffer_grow(struct thread *thread)
{
    unsigned size = next_size(thread);
    if (size == 0)
        return false;
    threads_free_released_blocks();
    if (all->counts[size]++ < most_buffers(thread, size) && replace_block(thread, size)) {
        thread->buffer.sizes |= 1u << size;
        return true;
    }
    all->counts[size]--;
    return false;
}

void ring_buffer_vacate(const struct thread *thread, uint32_t from, uint32_t to)
{
    uint64_t block = thread->buffer.block;
    uint64_t *items = (uint64_t *)live_block_offset(block);
    size_t size = live_block_items(block), start = from & (size - 1);
    /* If the live file was emptied, the cursor can be anywhere, so the count is bounded. */
    size_t count = to - from < size ? to - from : size;
    size_t before_end = count < size - start ? count : size - start;
    memset(items + start, (uint8_t)VACANT_SLOT, before_end * sizeof *items);
    memset(items, (uint8_t)VACANT_SLOT, (count - before_end) * sizeof *items);
}

void ring_buffer_touch(const struct thread *thread, uint32_t slots)
{
    uint64_t block = thread->buffer.block;
    volatile uint64_t *items = (uint64_t *)live_block_offset(block);
    uint32_t size = (uint32_t)live_block_items(block);
    /* Adding zero dirties a page without changing a slot. The zero is hidden from the compiler,
     * since Clang would turn the addition into a load. */
    uint64_t nothing = 0;
    __asm__("" : "+r"(nothing));
    for (uint32_t ahead = SLOTS_PER_PAGE; ahead < size && ahead < slots + 2 * STRIDE_SLOTS;
         ahead += SLOTS_PER_PAGE)
        __atomic_fetch_add(&items[(thread->writer.stream.position + ahead) & (size - 1)], nothing,
                           __ATOMIC_RELAXED);
}

bool ring_buffer_needs_slots_back(const struct thread *thread)
{
    uint64_t encoded = thread->writer.stream.position - thread->buffer.freed;
    return encoded > 1 && (thread->buffer.is_waiting ||
                           encoded + 2 * DRAIN_SLOTS > live_block_items(thread->buffer.block));
}

/* A reader of the live file trusts slots until `written` has passed them, so `written` moves before
 * they are vacated. The last slot is kept, since the thread finds its last stamp there. A
 * thread with a loan vacates its slots itself, and after a recall it may still be reading them. */
void ring_buffer_mark_written(struct thread *thread)
{
    uint32_t position = thread->writer.stream.position;
    thread->live->written = position;
    atomic_thread_fence(memory_order_seq_cst);
    if (position != thread->buffer.freed) {
        if (!thread->borrowing.loan)
            ring_buffer_vacate(thread, thread->buffer.freed, position - 1);
        thread->buffer.freed = position - 1;
    }
    if (atomic_exchange(&thread->buffer.is_waiting, false))
        os_wake(&thread->buffer.freed, 1);
}
