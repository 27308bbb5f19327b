/* Follows one thread of another process, and adds its time to the samples. A thread is suspended
 * only if it may have moved since the last look. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_WINDOWS_WATCHED_THREAD_H
#define TOOLS_CTL_SAMPLING_WINDOWS_WATCHED_THREAD_H

#include "tools/ctl/process/windows/inspect.h"
#include "tools/ctl/sampling/rota.h"
#include "tools/ctl/sampling/windows/stack_walk.h"

#define WATCHED_THREAD_RIGHTS                                                                      \
    (THREAD_QUERY_INFORMATION | THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | SYNCHRONIZE)

/* Set the members up to `added_ns`, and leave the rest zero. */
struct watched_thread {
    HANDLE handle; /* NULL once the thread has ended */
    DWORD id;
    uint32_t index; /* in the samples */
    struct stack_walker *walker;
    uint64_t added_ns; /* the time up to here is in the samples */

    uint64_t looked_round;
    uint64_t looked_ns;              /* the middle of the period of the latest look */
    struct thread_activity activity; /* at that look */
    bool is_disturbed;               /* our suspension may be all that has made it run since */
    uint32_t stack;
    enum thread_state state;

    uint64_t readable_start, readable_end; /* the part of its stack that is in use */
    uint64_t copy_start, copy_bytes, copy_hash;
    unsigned copy_doublings;
};

/* `round_ns` is that of the source. `room` is scratch space that all threads can share. */
enum look watched_thread_look(struct watched_thread *thread, uint64_t round_ns,
                              struct buffer *room);

/* Adds the time up to now, and takes note of the thread's name. */
void watched_thread_settle(struct watched_thread *thread);

/* Settles for the last time, and closes the handle. */
void watched_thread_end(struct watched_thread *thread);

#endif
