/* Gives the open captures their events, and frees the destroyed ones. For the writer, but for what
 * says otherwise. A thread only notes where in its ring buffer a capture begins and ends: the
 * writer cuts its runs there. */
#ifndef RUNTIME_CAPTURE_CAPTURES_H
#define RUNTIME_CAPTURE_CAPTURES_H

#include "core/format/decoder.h"
#include "runtime/threads/threads.h"

#define CAPTURE_END_IS_KNOWN ((uint64_t)1 << 32)

struct trace_capture {
    struct thread *thread; /* NULL for all threads */
    uint32_t thread_id, generation;
    uint32_t begin_position;
    _Atomic bool has_ended;
    _Atomic bool is_settled; /* it has all its events */
    _Atomic uint64_t end;    /* the position, with CAPTURE_END_IS_KNOWN */
    uint64_t end_ticks;      /* if the thread has put no stamp there */
    const char *_Atomic error;
    struct trace_capture *next_destroyed;

    struct trace_capture *next; /* the rest is the writer's, once it has been handed over */
    bool has_begun, is_destroyed, is_out_of_memory;
    struct capture_profile *profile; /* NULL until it has a call */
    struct capture_error *errors;
};

/* Any thread adds to these. A capture is in `begun` before its thread makes another call. */
extern struct capture_inbox {
    struct trace_capture *_Atomic begun, *_Atomic destroyed;
    _Atomic uint32_t unfreed;    /* of the destroyed */
    _Atomic uint32_t generation; /* a forked child has the next */
} capture_inbox;

/* The heap would need signals blocked, so it serves only when the next of these is taken. With as
 * many destroyed captures still to be freed, a new one waits for the writer. */
enum { POOLED_CAPTURES = 2048 };

extern struct capture_pool {
    _Atomic uint32_t next;
    _Atomic bool is_taken[POOLED_CAPTURES];
    struct trace_capture captures[POOLED_CAPTURES]; /* all zero unless taken */
} capture_pool;

/* How far the thread's next run may go: to `cursor`, or to an earlier place beyond the stream's
 * position at which one of its captures begins or ends. */
uint32_t captures_limit(struct thread *thread, uint32_t cursor);

/* One whole run, up to the stream's position, whether or not it goes into the trace. */
void captures_observe(struct thread *thread, const struct event_block *run);

/* Before the record of a thread that has gone is reused. */
void captures_release_thread(struct thread *thread);

/* Requests, with a capture for an argument, that come after a drain. */
void captures_begin_all_threads(void *capture);
void captures_end_all_threads(void *capture);
void captures_catch_up(void *capture_or_null);

/* Makes a copy of the text the capture's error. */
void captures_set_error(struct trace_capture *capture, struct buffer *text);

/* On the forking thread of a child, with signals blocked, before it has a writer. */
void captures_reset_after_fork(void);

#endif
