/* The record that the runtime keeps of each thread, and the list of all records. A thread creates
 * and grows its own record, with signals blocked. The writer drains it, and releases it for another
 * thread once its owner has gone. */
#ifndef RUNTIME_THREADS_THREADS_H
#define RUNTIME_THREADS_THREADS_H

#include "core/replay/replay.h"
#include "runtime/platform/os.h"
#include "runtime/state/live_area.h"
#include "runtime/threads/accounted_time.h"
#include "runtime/threads/loan.h"
#include "runtime/threads/ring_buffer.h"
#include "runtime/threads/thread_stack.h"
#include "runtime/threads/wait_kinds.h"

enum thread_status { THREAD_FREE, THREAD_RUNNING, THREAD_EXITING };

/* A gap is the time between two events of a thread. After a gap this long, the thread reads its CPU
 * clock to learn how much of the gap it spent waiting. */
enum { LONG_GAP_TICKS = 1 << 17 };

/* For record/gaps.c, which decides by it whether short gaps get a reading of the CPU clock. */
struct gap_watch {
    uint64_t unread_ticks;    /* spent in short gaps since the CPU clock was read */
    uint64_t writer_ns;       /* the writer's CPU time as of that reading */
    uint32_t readings;        /* how many more short gaps get a reading */
    uint32_t hints_to_ignore; /* signs of waits to let pass, after readings that found none */
};

/* For record/counting.c. */
struct thread_counting {
    uint32_t beat, cursor; /* as of its last look at each */
    uint64_t check_ticks;  /* when it last began to time all calls */
};

/* For hooks/cost_sampling.c. A pass is one through the slow path. */
struct thread_sampling {
    uint64_t begin_ticks, end_ticks; /* of the last pass */
    uint32_t end_cursor, beat;
    uint64_t stalled_ticks;          /* the end of the last long pass */
    uint64_t density, density_ticks; /* of the last stretch between passes, and when that ended */
    uint64_t step_density;           /* the same for steps_in_c */
    struct stretches {
        uint64_t slots, ticks;
    } dense, mean;        /* those since the last beat, and those of the last milliseconds */
    uint64_t asked_ticks; /* of the last interruption that it has dealt with */
};

/* For hooks/overlap.c. */
struct thread_trial {
    bool is_on;
    uint32_t trials, start_cursor;
    uint32_t end_cursor; /* this and the next are of the last pass */
    uint64_t end_ticks, due_ticks;
    uint64_t busy_ticks; /* since the thread was last idle, or since its trial began */
    uint64_t callee;     /* of the last timed entry */
};

/* The part of a thread's record that only the thread itself uses. */
struct thread_own {
    /* Locks that it has taken for reading. The last place is used again if there are more. */
    struct shared_hold {
        uint64_t lock, function, from_ticks;
    } shared_holds[4];
    uint64_t name_read_ticks; /* when the system was last asked for the thread's name */
    unsigned name_doublings;  /* how often the time between two such questions has doubled */
    char given_name[LIVE_GIVEN_NAME_BYTES]; /* a forked child cannot read the live file's copy */
    struct gap_watch gaps;
    struct thread_counting counting;
    struct thread_sampling sampling;
    struct thread_trial trial;
    uint64_t window_ticks; /* these three tell fence.c how densely the thread makes calls */
    uint32_t window_cursor, sparse_windows;
};

/* The part of a thread's record that only the writer uses. */
struct thread_writer {
    struct encoder_stream stream;
    struct thread *next_in_chunk, *next_gone;
    bool is_in_chunk, is_announced;
    bool is_absent;              /* recording has stopped, so the stream's frames are not shown */
    bool has_events_in_file;     /* it had events in the trace before a summary began */
    struct replay_totals totals; /* its share of a summary */
    uint64_t triggered_ticks;    /* the start of the open call that fired a trigger */
    struct seen_switches seen_switches;
};

struct thread {
    struct thread *next; /* records are reused, and never leave this list */
    struct thread *next_in_queue, *next_free;
    struct live_thread *live;
    struct buffer blocks; /* an interrupted hook may still use an outgrown block, so all are kept */
    struct trace_capture *_Atomic captures;
    _Atomic uint64_t cpu_read_ticks; /* when live->cpu_ns was read */
    _Atomic uint32_t status;
    _Atomic uint32_t holds;   /* how many captures keep this thread recording */
    _Atomic bool is_detached; /* it keeps its frames, but its slots say that its stack is empty */
    _Atomic bool is_queued;   /* it has asked for a drain */
    _Atomic bool
        is_prepared; /* the writer has made the record, and its thread has yet to take it */

    struct thread_own own;
    struct wait_kinds wait_kinds;
    struct ring_buffer buffer;
    struct borrowing borrowing;
    struct thread_stack stack;
    struct thread_writer writer;
    struct accounted_time accounted;
};

/* For the thread itself, with signals blocked. If it fails, it ends recording and returns NULL.
 * `cpu_ns` is the thread's CPU time from before the runtime began to work for it. */
struct thread *thread_create(uint64_t cpu_ns);

/* After an attach, the writer prepares records for threads that may never call a hook. Each thread
 * takes its own in thread_create. This says whether more of them may come. */
void threads_expect_prepared(bool is_expected);

/* For the writer, which may prepare a record only while it has these locks. */
bool threads_try_lock(void);
void threads_unlock(void);

/* NULL if the thread has made a record of its own, or on failure. */
struct thread *thread_prepare(uint64_t os_id);

/* A prepared record's thread may end without a word. For the writer, now and then. */
void threads_notice_silent_exits(void);

/* A block of the live file that lasts until the thread's record is reused. For the thread itself,
 * with signals blocked. Unless `may_wait` is set, it fails rather than wait for the writer. */
struct live_memory thread_add_block(struct thread *thread, size_t bytes, bool may_wait);

/* Lets thread_add_block reuse the blocks of threads that have gone. With signals blocked. */
void threads_free_released_blocks(void);

/* Puts the thread into the writer's queue, unless it is there. With signals blocked. */
void thread_ask_for_drain(struct thread *thread);

/* From now on the writer watches for the thread to be gone, and then releases its record. */
void thread_begin_exit(struct thread *thread);

void thread_give_name(struct thread *thread, const char name[LIVE_GIVEN_NAME_BYTES]);

/* How many of the last `gap_ticks` before `now_ticks` the thread spent waiting, given a new reading
 * of its CPU clock. Any thread. */
uint64_t thread_waited_ticks(const struct thread *thread, uint64_t now_ticks, uint64_t cpu_ns,
                             uint64_t gap_ticks);

/* The rest is for the writer. The list has free records too, and goes on by `next`. */
struct thread *threads_first(void);

/* Empties the queue of threads that have asked for a drain. It goes on by `next_in_queue`. */
struct thread *threads_take_queue(void);

/* Whether many threads have begun to exit since this last said so. */
bool threads_need_sweep(void);

/* Makes the record of a thread that is gone free for another. */
void thread_release(struct thread *thread);

uint32_t threads_new_id(void);

#endif
