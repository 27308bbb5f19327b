/* A thread's ring buffer: the slots that its hooks fill and the writer drains. It starts small and
 * grows while the thread is busy. The thread grows it, with signals blocked, and the writer frees
 * its slots. */
#ifndef RUNTIME_THREADS_RING_BUFFER_H
#define RUNTIME_THREADS_RING_BUFFER_H

#include "runtime/platform/os.h"

struct thread;

/* The writer drains a ring buffer that has this many slots pending, which is about a chunk. */
enum { DRAIN_SLOTS = 124 << 10 };

/* A stride is the run of slots that the fast paths may fill before the slow path looks at the ring
 * buffer again. */
enum { STRIDE_SLOTS = 4096, SLOTS_PER_PAGE = OS_PAGE_BYTES / sizeof(uint64_t) };

struct ring_buffer {
    _Atomic uint64_t block;  /* as live_block, but with an address in place of the offset */
    unsigned sizes;          /* a bit for each larger size that the buffer has had */
    uint32_t waits;          /* how often the thread has waited for room */
    _Atomic int cpu;         /* on which the thread last asked for a drain */
    _Atomic uint32_t freed;  /* the writer has given back the slots before this position */
    _Atomic bool is_waiting; /* the thread sleeps on `freed`; set before it asks for a drain */
};

/* For the thread itself. Both return false without memory, and growing also if the process has
 * handed out all the larger buffers that the thread has earned. */
bool ring_buffer_create(struct thread *thread);
bool ring_buffer_grow(struct thread *thread);

/* Whether a larger buffer is to be had. Safe anywhere. */
bool ring_buffer_may_grow(const struct thread *thread);

/* Whether the buffer holds enough slots to be worth a chunk of their own. Safe anywhere. */
bool ring_buffer_is_roomy(const struct thread *thread);

/* These count the processors on which threads have asked for drains. No affinity mask would tell
 * how many the program uses, since each thread may be pinned to one. Safe anywhere. */
void ring_buffer_note_cpu(struct thread *thread);
uint32_t ring_buffer_busy_cpus(void);

/* Marks slots as vacant, so that a hook may fill them. For the writer, and for the thread itself
 * with signals blocked. */
void ring_buffer_vacate(const struct thread *thread, uint32_t from, uint32_t to);

/* The rest is for the writer. This takes the page faults of about `slots` coming slots, which would
 * otherwise hold the thread up for some tens of microseconds in each stride. */
void ring_buffer_touch(const struct thread *thread, uint32_t slots);

/* Whether the thread would have to wait soon, unless it got back the slots that have been encoded.
 */
bool ring_buffer_needs_slots_back(const struct thread *thread);

/* Gives the thread back the slots that are now in the trace, and wakes it if it waits for them. */
void ring_buffer_mark_written(struct thread *thread);

/* Lets other threads have the larger buffers of a thread that has ended. */
void ring_buffer_release(struct thread *thread);

#endif
