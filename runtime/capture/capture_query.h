/* Answers questions about a capture. These are requests for the writer, which has the stack that
 * demangling needs. They come after a drain, unless the capture is settled. */
#ifndef RUNTIME_CAPTURE_CAPTURE_QUERY_H
#define RUNTIME_CAPTURE_CAPTURE_QUERY_H

#include "runtime/capture/captures.h"

enum capture_measure {
    CAPTURE_CALLS,
    CAPTURE_INCLUSIVE,
    CAPTURE_EXCLUSIVE,
    CAPTURE_MIN,
    CAPTURE_MEDIAN,
    CAPTURE_MAX,
    CAPTURE_CALLERS, /* the answer is 0, and the table lists the paths */
};

struct capture_query {
    struct trace_capture *capture;
    const char *name;
    enum capture_measure measure;
    int64_t answer;      /* stays -1 if there is none, and the capture's error says why */
    struct buffer table; /* the caller frees it */
};

/* Each takes a struct capture_query. */
void capture_query_measure(void *query);
void capture_query_table(void *query);

#endif
