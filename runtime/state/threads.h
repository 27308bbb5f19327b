/* The threads that record, each with its ring buffer of slots and its stack of frames. A thread
 * creates and grows its own record, with signals blocked; the writer drains it, and releases it
 * once the thread has gone. */
#ifndef RUNTIME_STATE_THREADS_H
#define RUNTIME_STATE_THREADS_H

#include "core/replay/replay.h"
#include "runtime/platform/os.h"
#include "runtime/state/live_area.h"

enum thread_status { THREAD_FREE, THREAD_RUNNING, THREAD_EXITING };

/* After a gap this long between two events, the thread's CPU clock says how much of it was spent
 * waiting. */
enum { LONG_GAP_TICKS = 1 << 17 };

/* About a chunk's worth: a ring buffer with so many slots pending is drained. */
enum { DRAIN_SLOTS = 124 << 10 };

/* A thread looks at its ring buffer at least once in a stride. */
enum { STRIDE_SLOTS = 4096, SLOTS_PER_PAGE = OS_PAGE_BYTES / sizeof(uint64_t) };

/* Which stack a thread is on. hooks/fibers.c keeps it. */
struct stack_identity {
    uint64_t id;
    uint64_t name;         /* from trace_fiber_switch, or 0 */
    uint32_t signal_depth; /* of the lowest FRAME_SIGNAL, if that frame is still there */
    uint32_t armings;      /* as of a parked stack's frames */
    bool is_own;           /* the thread's own, not a fiber's */
};

/* hooks/recording.c keeps it. */
struct gap_watch {
    uint64_t unread_ticks; /* in short gaps since the CPU clock was read */
    uint32_t readings;     /* left for short gaps */
    uint32_t respite;      /* suspicions to let pass, after readings that found nothing */
};

/* The part of a thread's record that only the thread itself uses. */
struct thread_own {
    uint64_t name_read_ticks; /* when the system was last asked for the thread's name */
    unsigned name_doublings;  /* how often the time between two such questions has doubled */
    char given_name[LIVE_GIVEN_NAME_BYTES]; /* a forked child cannot read the live file's copy */
    struct gap_watch gaps;
    uint64_t window_ticks; /* these three tell fence.c how densely the thread makes calls */
    uint32_t window_cursor, sparse_windows;
};

/* The slots that a thread fills and the writer empties. */
struct ring_buffer {
    _Atomic uint64_t block;  /* as live_block, but with an address in place of the offset */
    unsigned sizes;          /* a bit for each larger size that the buffer has had */
    uint32_t waits;          /* how often the thread has waited for room */
    _Atomic uint32_t freed;  /* the writer has given back the slots before this position */
    _Atomic bool is_waiting; /* the thread sleeps on `freed`; set before it asks for a drain */
};

/* The calls that are open on the stack that a thread runs on now. */
struct thread_stack {
    struct live_frame *_Atomic frames;
    uint32_t capacity;
    struct stack_identity identity;
    uint64_t outermost_sp;                 /* where the thread's own stack ends, or 0 if unknown */
    struct parked_stack *parked_own_stack; /* the thread's own frames, while it runs a fiber */
    struct thread *next_on_fiber;          /* in the list of threads that are on a fiber */
    _Atomic bool was_taken;                /* another thread has resumed this fiber */
};

/* The part of a thread's record that only the writer uses. */
struct thread_writer {
    struct encoder_stream stream;
    struct thread *next_in_chunk, *next_gone;
    bool is_in_chunk, is_announced;
    bool is_absent;              /* recording has stopped, so the stream's frames are not shown */
    bool has_events_in_file;     /* from before a summary began */
    struct replay_totals totals; /* in a summary */
    uint64_t triggered_ticks;    /* the start of the open call that fired a trigger */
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
    _Atomic bool is_queued;   /* for a drain */

    struct thread_own own;
    struct ring_buffer buffer;
    struct thread_stack stack;
    struct thread_writer writer;
};

enum recording_state { RECORDING_ON, RECORDING_FINISHED, RECORDING_FAILED };

extern _Atomic unsigned recording_state;

/* Ends recording for good, marks the trace as incomplete, and says why, once. Any thread. */
void recording_fail(const char *action, const char *object, const char *reason);

/* For the thread itself. Creating, and growing the stack, call recording_fail when they fail. */
struct thread *thread_create(void);
bool thread_grow_stack(struct thread *thread);
bool ring_buffer_may_grow(const struct thread *thread);
bool ring_buffer_grow(struct thread *thread);
void thread_ask_for_drain(struct thread *thread);
void thread_begin_exit(struct thread *thread);
void thread_give_name(struct thread *thread, const char name[LIVE_GIVEN_NAME_BYTES]);

/* How many of the last `gap_ticks` before `now_ticks` the thread spent waiting, given a new reading
 * of its CPU clock. Any thread. */
uint64_t thread_waited_ticks(const struct thread *thread, uint64_t now_ticks, uint64_t cpu_ns,
                             uint64_t gap_ticks);

/* For the writer, and for the thread itself with signals blocked. */
void ring_buffer_vacate(const struct thread *thread, uint32_t from, uint32_t to);

/* For the writer. */
struct thread *threads_first(void);
struct thread *threads_take_queue(void);
bool threads_need_sweep(void);
void ring_buffer_touch(const struct thread *thread, uint32_t slots);
void ring_buffer_mark_written(struct thread *thread);
void thread_release(struct thread *thread);
uint32_t threads_new_id(void);

void threads_reset_after_fork(void);

#endif
