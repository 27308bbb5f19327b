/* The optional interface of the trace runtime, for C and C++. Tracing needs none of it. Every
 * function is safe on any thread, and keeps errno. With TRACE_DISABLE defined, all of it compiles
 * to nothing. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include <stddef.h>

#include "capture.h"

#ifdef TRACE_DISABLE

#define trace_start() ((void)0)
#define trace_stop() ((void)0)
#define trace_snapshot(path) trace_disabled_result(sizeof(path))
#define trace_move_output(path) trace_disabled_result(sizeof(path))
#define trace_label(key, value) ((void)sizeof(key), (void)sizeof(value))
#define trace_thread_name(name) ((void)sizeof(name))
#define trace_zone_begin(name) ((void)sizeof(name))
#define trace_zone_end() ((void)0)
#define trace_callers_begin(names, count) ((void)sizeof(names), (void)sizeof(count))
#define trace_callers_end(count) ((void)sizeof(count))
#define trace_is_hooked(function) trace_disabled_result(sizeof(function))
#define trace_fiber_switch(fiber) ((void)sizeof(fiber))

/* This is a function and not a constant, so that ignoring its result draws no warning. */
TRACE_INLINE int trace_disabled_result(size_t unused)
{
    (void)unused;
    return 0;
}

#else

#ifdef __cplusplus
extern "C" {
#endif
#ifndef _WIN32
#pragma GCC visibility push(default)
#endif

/* Start and pause recording on all threads. The change has taken effect when they return. They do
 * not nest. Calls that are already running at the start appear in the paths of their callees, but
 * are not counted themselves. */
void trace_start(void);
void trace_stop(void);

/* Writes a separate trace with what has been recorded so far: the flight recorder in `ring` mode,
 * the summary in `summary` mode, or all events in `events` mode. If `path` is NULL, the file goes
 * beside the main trace under a new number. Returns 0 or an errno value. */
int trace_snapshot(const char *path);

/* Renames the trace that is being written. The new path must be on the same file system, and a
 * finished trace at that path is replaced. Returns 0 or an errno value. */
int trace_move_output(const char *path);

/* Labels what this thread does from now on, until the key is given another value or NULL. A NULL
 * key clears all labels. A call counts under the labels that were set when it was entered, so set
 * them before the call that they describe. Both strings are copied. */
void trace_label(const char *key, const char *value);

/* Sets the name that reports show for this thread. It replaces the system's name for the thread,
 * which is limited to 15 bytes. */
void trace_thread_name(const char *name);

/* A zone is a named block of code that reports show like a call. The name is copied. Zones nest. A
 * zone that is still open ends when the instrumented function that began it returns. */
void trace_zone_begin(const char *name);
void trace_zone_end(void);

/* For language runtimes: adds callers that have no hooks, outermost first, to the paths of the
 * calls that follow. They behave like zones, but are not counted as calls. Pass the same count to
 * trace_callers_end. */
void trace_callers_begin(const char *const *names, size_t count);
void trace_callers_end(size_t count);

/* For language runtimes: tells whether a function lies in a program or library that was given hooks
 * as it was loaded, as by `trace-ctl run --module`. Its callers are then worth adding. */
int trace_is_hooked(const void *function);

/* Announces that this thread is about to switch to `fiber`, which is any pointer unique to that
 * fiber, or NULL for the thread's own stack. Call it right before the switch, with no instrumented
 * call in between. Once you have announced a fiber, announce every switch to it.
 *
 * The runtime infers most switches by itself. This function is for fibers that share one stack by
 * copying it, and for schedulers that are not instrumented, whose time would otherwise be charged
 * to the fiber that ran last. */
void trace_fiber_switch(const void *fiber);

#ifndef _WIN32
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
#endif
