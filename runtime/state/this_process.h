/* All that the program's threads share and a forked child must not inherit: locks, lists of
 * threads, and requests and messages that are on their way. All zero is the state of a new process,
 * so a fork clears this one object. Each part belongs to the file that its comment names.
 *
 * Every variable outside this object is one that a child keeps, such as the settings, the clock,
 * the hook mode, and each file's `inherited`. There are two exceptions: the writer makes its own
 * state anew when it starts, and live_area.c has to let go of the parent's file. */
#ifndef RUNTIME_STATE_THIS_PROCESS_H
#define RUNTIME_STATE_THIS_PROCESS_H

#include "core/base/buffer.h"
#include "runtime/platform/cpu.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/map.h"

enum { HEAP_LARGEST_ORDER = 15, RING_BUFFER_SIZES = 5, CACHE_LINE_BYTES = 64 };

enum recording_state { RECORDING_ON, RECORDING_FINISHED, RECORDING_FAILED };

/* For heap.c. Blocks from before a fork stay valid, since the child only forgets the free ones. */
struct heap {
    struct lock lock;
    void *free_blocks[HEAP_LARGEST_ORDER + 1]; /* by order; each block holds the next */
    char *next;                                /* the unused rest of the newest slab */
    size_t left_bytes;
};

/* For messages.c. */
struct messages {
    struct lock lock;
    struct buffer lines, notes; /* for standard error, and for the trace */
    _Atomic bool has_lines;
};

/* For mailbox.c. */
struct mailbox {
    struct lock callers; /* lets one request in at a time */
    struct request request;
    uint64_t answered_ticks;
    _Atomic uint32_t is_pending;
    _Atomic uint32_t wakeups;
    _Atomic bool is_asleep;
    _Atomic int last_cpu, cpu_to_avoid; /* a processor's number plus 1, or 0 for none */
    /* The writer's id, and its processor and CPU time as of its last turn. */
    _Atomic uint64_t writer_id, writer_cpu_ns;
    _Atomic int writer_cpu;
    _Atomic bool has_seen_preemption;
    int avoided_cpu; /* the last cpu_to_avoid that the writer has acted on */
};

/* For beat.c. */
enum { REMEMBERED_BEATS = 64 };
struct beats {
    _Atomic uint64_t ticks[REMEMBERED_BEATS];
    _Atomic uint32_t unseen; /* how many have come since a thread last saw one */
    uint64_t due_ns;
};

/* For cost_samples.c. */
enum { SAMPLED_FUNCTIONS = 256 };
struct cost_samples {
    struct sample_sums {
        _Atomic uint64_t function, density, mean_density, timed_share;
        _Atomic uint64_t hits;           /* in 1/EVEN_WEIGHT */
    } all, functions[SAMPLED_FUNCTIONS]; /* a hash table, by the innermost timed function */
    _Atomic uint64_t asked_ticks;
    _Atomic uint64_t woke_ticks, slept_ticks; /* when the writer last did so */
    _Atomic bool is_wanted, may_be_woken;
    bool is_refused;
    uint32_t asks, doublings, turns_left;
    uint64_t due_ns;
    uint64_t slots, shares; /* of all counted work */
};

/* For hooks/overlap.c, which keeps these by a hash of the function. */
enum { VOTED_FUNCTIONS = 256 };
struct overlap_votes {
    _Atomic uint64_t function;
    _Atomic int32_t lead;
    _Atomic bool is_marked;
};

/* For threads/threads.c. */
struct thread_records {
    struct lock lock;
    struct thread *_Atomic all;
    struct thread *_Atomic queue;    /* threads that have asked for a drain */
    struct thread *_Atomic released; /* by the writer, and still holding their blocks */
    struct thread *reusable;
    _Atomic uint32_t last_id, exits_since_sweep;
    _Atomic uint32_t unreleased; /* threads that have begun to exit */
    struct map prepared;         /* the records that the writer has made, by the system's id */
    _Atomic bool expects_prepared;
};

/* For threads/ring_buffer.c. */
struct ring_buffers {
    _Atomic uint32_t counts[RING_BUFFER_SIZES];
    _Atomic uint32_t busy_cpu_count;
    _Atomic uint64_t busy_cpus[OS_CPU_LIMIT / 64];
};

/* For threads/abandoned.c. */
struct abandoned_fibers {
    struct lock lock;
    struct buffer ids;
};

/* For threads/earlier_threads.c. */
struct earlier_threads {
    struct lock lock;
    struct map ids;
    bool is_unknown; /* they could not be listed, as in a chroot without /proc */
};

/* For stack/fibers.c and threads/thread_stack.c. */
struct fibers {
    struct lock lock; /* also guards the saved stacks, which a child inherits */
    struct thread *threads_on_fibers;
    _Atomic bool has_warned_of_missing;
    bool has_warned_of_forgetting;
};

/* For hooks/overhead.c: when the hooks are next measured. */
struct overhead_schedule {
    _Atomic uint64_t due_ticks; /* UINT64_MAX while a thread measures */
    _Atomic int32_t strides_left;
    uint64_t interval_ticks;
};

/* For capture/captures.c and api/capture.c: the lists through which any thread hands captures to
 * the writer without waiting. A capture is in `begun` before its thread makes another call. */
struct capture_inbox {
    struct trace_capture *_Atomic begun, *_Atomic destroyed;
    _Atomic uint32_t unfreed;    /* how many destroyed captures the writer has yet to free */
    _Atomic uint32_t generation; /* 0 until the writer starts; an inherited capture has another */
};

/* For hooks/lifecycle/process.c: the CPU time that had been used when the runtime was loaded, by
 * the process and by the thread that loaded it. No row has that time. */
struct loading {
    uint64_t process_ns, os_id, thread_ns;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps cache lines apart. */
struct process_state {
    /* Hooks read these often, so they share no cache line with what changes often. */
    _Atomic unsigned recording_state;
    _Atomic uint32_t global_holds, thread_holds; /* for api/holds.c: on all threads, and on one */
    uint64_t pid;                                /* differs from the caller's in a child of vfork */

    struct live_lock *_Atomic lock_table; /* for hooks/lock_table.c */

    /* The number of the next allocation or free, under TRACE_WATCH. */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t heap_sequence;
    _Atomic enum { NO_FREE_MISSED, FREE_MISSED, FREE_MISSED_AND_TOLD } missed_frees;

    _Alignas(CACHE_LINE_BYTES) struct heap heap;
    struct messages messages;
    struct mailbox mailbox;
    struct beats beats;
    struct cost_samples cost_samples;
    struct overlap_votes overlap_votes[VOTED_FUNCTIONS];
    struct thread_records threads;
    struct ring_buffers ring_buffers;
    struct abandoned_fibers abandoned;
    struct earlier_threads earlier_threads;
    struct fibers fibers;
    struct overhead_schedule overhead;
    struct capture_inbox captures;
    struct loading loading;

    unsigned late_handlers;     /* for hooks/lifecycle/process.c */
    struct lock start_lock;     /* for hooks/lifecycle/process.c */
    struct lock namespace_lock; /* for interpose/linux/sandbox_calls.c */
    struct lock modules_lock;   /* for modules.c */
    struct lock texts_lock;     /* for texts.c, as is the next */
    bool has_published_texts;
};

extern struct process_state this_process;

#endif
