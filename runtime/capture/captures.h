/* A capture collects the calls between two points of the program, for <trace/capture.h>. The thread
 * only notes those two positions in its ring buffer. The writer cuts its runs of events there, and
 * replays the runs in between into the capture's own profile. For the writer, except where a
 * comment says otherwise. */
#ifndef RUNTIME_CAPTURE_CAPTURES_H
#define RUNTIME_CAPTURE_CAPTURES_H

#include "core/format/decoder.h"
#include "runtime/capture/capture_catalog.h"
#include "runtime/capture/capture_trim.h"
#include "runtime/threads/threads.h"

#define CAPTURE_END_IS_KNOWN ((uint64_t)1 << 32)

struct trace_capture {
    struct thread *thread; /* NULL for all threads */
    uint32_t thread_id;
    uint32_t generation; /* of the inbox that it began in */
    uint32_t begin_position;
    _Atomic bool has_ended;
    _Atomic bool is_settled; /* the writer has given it all its events */
    _Atomic uint64_t end;    /* the position, with CAPTURE_END_IS_KNOWN */
    uint64_t end_ticks;      /* the time of the end, if the thread has put no timed slot there */
    const char *_Atomic error;
    struct trace_capture *next_destroyed;

    /* The rest is the writer's, once it has taken the capture from this_process.captures. */
    struct trace_capture *next;
    bool has_begun, is_destroyed, is_out_of_memory;
    struct capture_profile *profile; /* NULL until it has a call */
    struct capture_error *errors;
};

/* Captures come from a pool, because using the heap means blocking signals, which is slow. The heap
 * serves only when the pool's next entry is taken. Once this many destroyed captures are still to
 * be freed, a new one waits for the writer. */
enum { POOLED_CAPTURES = 2048 };

extern struct capture_pool {
    _Atomic uint32_t next;
    _Atomic bool is_taken[POOLED_CAPTURES];
    struct trace_capture captures[POOLED_CAPTURES]; /* all zero unless taken */
} capture_pool;

/* What the writer keeps for all captures. */
struct captures {
    struct trace_capture *_Atomic of_all_threads; /* the open ones; each thread lists its own */
    struct trim_buffers trim_buffers;
    struct catalogs catalogs;
};

/* `captures` must be all zero. It opens the inbox, so no capture may begin before it. */
void captures_init(struct captures *captures, struct naming *naming);

/* Returns the position at which the thread's next run must end: `cursor`, or an earlier position at
 * which one of its captures begins or ends. */
uint32_t captures_limit(struct captures *captures, struct thread *thread, uint32_t cursor);

/* Gives the open captures the encoder's last run, whether or not it goes into the
 * trace. */
void captures_observe(struct captures *captures, struct thread *thread, struct encoder *encoder);

/* Settles the captures of a thread that has gone, before its record is reused. */
void captures_release_thread(struct captures *captures, struct thread *thread);

/* The next three must come after a sweep, so that all earlier events have been observed. */
void captures_begin_all_threads(struct captures *captures, struct trace_capture *capture);
void captures_end_all_threads(struct captures *captures, struct trace_capture *capture);

/* Frees the destroyed captures, and settles `capture` if it has ended. `capture` may be NULL. */
void captures_catch_up(struct captures *captures, const struct trace_capture *capture);

/* Sets the capture's error to a copy of the text. */
void captures_set_error(struct trace_capture *capture, struct buffer *text);

#endif
