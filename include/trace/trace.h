/* The optional interface of the trace runtime, for C and C++. Tracing needs none of it. Every
 * function is safe on any thread. With TRACE_DISABLE defined, all of it compiles to nothing. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#ifdef TRACE_DISABLE

#define trace_fiber_switch(fiber) ((void)sizeof(fiber))

#else

#ifdef __cplusplus
extern "C" {
#endif

/* Says that this thread is about to switch to `fiber`, which is any pointer unique to that fiber,
 * or NULL for the thread's own stack. Call it right before the switch, with no instrumented call
 * between, and then for every switch to that fiber.
 *
 * Most switches are inferred. This is for fibers that take turns on one stack by copying, and for
 * schedulers that are not instrumented, whose time would otherwise go to the fiber that ran last.
 */
__attribute__((visibility("default"))) void trace_fiber_switch(const void *fiber);

#ifdef __cplusplus
}
#endif

#endif
#endif
