/* A capture collects the calls and net times of a stretch of code in memory, where the program can
 * query them. It works in any TRACE_MODE. <trace/trace.h> includes this header. Every function is
 * safe on any thread, keeps errno, and accepts NULL as a capture. With TRACE_DISABLE defined, every
 * query returns -1. */
#ifndef TRACE_CAPTURE_H
#define TRACE_CAPTURE_H

#include <stdint.h>
#include <stdio.h>
#ifdef _WIN32
#include <stdlib.h>
#endif

typedef struct trace_capture trace_capture;

#if defined __GNUC__ || defined __clang__
#define TRACE_INLINE __attribute__((always_inline, no_instrument_function)) static __inline__
#else
#define TRACE_INLINE static __forceinline
#endif

#if defined TRACE_DISABLE
#define TRACE_CAPTURE_FUNCTION TRACE_INLINE
#elif defined _WIN32
#define TRACE_CAPTURE_FUNCTION
#else
#define TRACE_CAPTURE_FUNCTION __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Begin to collect the calls that are entered from now on, on this thread or on all threads. Calls
 * that are already running are not part of the capture's paths. Captures may nest and overlap. They
 * return NULL if recording has failed. */
TRACE_CAPTURE_FUNCTION trace_capture *trace_capture_begin(void);
TRACE_CAPTURE_FUNCTION trace_capture *trace_capture_begin_all_threads(void);

/* Stops collecting. A second call does nothing. A capture of one thread also ends when that thread
 * does. */
TRACE_CAPTURE_FUNCTION void trace_capture_end(trace_capture *capture);

/* Frees a capture, and ends it first if it is still collecting. */
TRACE_CAPTURE_FUNCTION void trace_capture_destroy(trace_capture *capture);

/* Returns the number of calls. `name` is a function, a pattern, or the end of a path
 * ("parse/read_token"). The result is -1 if the name matches no instrumented function, or matches
 * one that is excluded or patched out, so that a typo cannot pass for "never called". Before the
 * capture has ended, the answer covers the calls so far. */
TRACE_CAPTURE_FUNCTION int64_t trace_capture_calls(const trace_capture *capture, const char *name);

/* Return the total net time of the calls that `name` matches. When one such call runs inside
 * another, inclusive time counts it only once. */
TRACE_CAPTURE_FUNCTION int64_t trace_capture_inclusive_ns(const trace_capture *capture,
                                                          const char *name);
TRACE_CAPTURE_FUNCTION int64_t trace_capture_exclusive_ns(const trace_capture *capture,
                                                          const char *name);

/* Return the shortest, median and longest net inclusive time of a single call. Only calls that have
 * returned count. */
TRACE_CAPTURE_FUNCTION int64_t trace_capture_min_ns(const trace_capture *capture, const char *name);
TRACE_CAPTURE_FUNCTION int64_t trace_capture_median_ns(const trace_capture *capture,
                                                       const char *name);
TRACE_CAPTURE_FUNCTION int64_t trace_capture_max_ns(const trace_capture *capture, const char *name);

/* Return how many blocks and bytes were allocated inside the calls that `name` matches, or for NULL
 * in the whole capture. They need TRACE_WATCH=allocations. */
TRACE_CAPTURE_FUNCTION int64_t trace_capture_allocations(const trace_capture *capture,
                                                         const char *name);
TRACE_CAPTURE_FUNCTION int64_t trace_capture_allocated_bytes(const trace_capture *capture,
                                                             const char *name);

/* Returns the reason for the latest result of -1, or "" if there was none. The text lives as long
 * as the capture. */
TRACE_CAPTURE_FUNCTION const char *trace_capture_error(const trace_capture *capture);

/* A few lines on where `name` was called from: its most called and its slowest paths, each with its
 * nearest callers. The text is empty if there was no call. It is stored as by trace_capture_format.
 */
TRACE_CAPTURE_FUNCTION size_t trace_capture_format_callers(const trace_capture *capture,
                                                           const char *name, char *text,
                                                           size_t size);

/* Format or print the tree of call paths as a table. Like snprintf, trace_capture_format stores at
 * most `size` bytes, terminator included, and returns the length of the whole text. */
TRACE_CAPTURE_FUNCTION size_t trace_capture_format(const trace_capture *capture, char *text,
                                                   size_t size);
#if !defined _WIN32 || defined TRACE_DISABLE
TRACE_CAPTURE_FUNCTION void trace_capture_print(const trace_capture *capture, FILE *file);
#else
/* On Windows this is inline, because only the program's own C runtime can write to its FILE. It
 * loops because a capture that has not ended may grow between two calls. */
TRACE_INLINE void trace_capture_print(const trace_capture *capture, FILE *file)
{
    size_t size = 0, length = 0;
    char *text = NULL;
    while ((length = trace_capture_format(capture, text, size)) >= size) {
        free(text);
        size = 2 * length + 1;
        text = (char *)malloc(size);
        if (!text)
            return;
    }
    if (file)
        fwrite(text, 1, length, file);
    free(text);
}
#endif

#ifdef TRACE_DISABLE

#define TRACE_CAPTURE_NO_BEGIN(function)                                                           \
    TRACE_CAPTURE_FUNCTION trace_capture *function(void)                                           \
    {                                                                                              \
        return NULL;                                                                               \
    }
#define TRACE_CAPTURE_NO_ACTION(function)                                                          \
    TRACE_CAPTURE_FUNCTION void function(trace_capture *capture)                                   \
    {                                                                                              \
        (void)capture;                                                                             \
    }
#define TRACE_CAPTURE_NO_ANSWER(function)                                                          \
    TRACE_CAPTURE_FUNCTION int64_t function(const trace_capture *capture, const char *name)        \
    {                                                                                              \
        (void)capture, (void)name;                                                                 \
        return -1;                                                                                 \
    }

TRACE_CAPTURE_NO_BEGIN(trace_capture_begin)
TRACE_CAPTURE_NO_BEGIN(trace_capture_begin_all_threads)
TRACE_CAPTURE_NO_ACTION(trace_capture_end)
TRACE_CAPTURE_NO_ACTION(trace_capture_destroy)
TRACE_CAPTURE_NO_ANSWER(trace_capture_calls)
TRACE_CAPTURE_NO_ANSWER(trace_capture_inclusive_ns)
TRACE_CAPTURE_NO_ANSWER(trace_capture_exclusive_ns)
TRACE_CAPTURE_NO_ANSWER(trace_capture_min_ns)
TRACE_CAPTURE_NO_ANSWER(trace_capture_median_ns)
TRACE_CAPTURE_NO_ANSWER(trace_capture_max_ns)
TRACE_CAPTURE_NO_ANSWER(trace_capture_allocations)
TRACE_CAPTURE_NO_ANSWER(trace_capture_allocated_bytes)

TRACE_CAPTURE_FUNCTION const char *trace_capture_error(const trace_capture *capture)
{
    (void)capture;
    return "the code was compiled with TRACE_DISABLE";
}

TRACE_CAPTURE_FUNCTION void trace_capture_print(const trace_capture *capture, FILE *file)
{
    (void)capture, (void)file;
}

TRACE_CAPTURE_FUNCTION size_t trace_capture_format(const trace_capture *capture, char *text,
                                                   size_t size)
{
    (void)capture;
    if (size)
        *text = '\0';
    return 0;
}

TRACE_CAPTURE_FUNCTION size_t trace_capture_format_callers(const trace_capture *capture,
                                                           const char *name, char *text,
                                                           size_t size)
{
    (void)name;
    return trace_capture_format(capture, text, size);
}

#endif

#ifdef __cplusplus
}
#endif

#endif
