/* Answers the program's questions about a capture. For the writer, which has the large stack that
 * demangling needs. A query must come after a sweep, unless the capture is settled. */
#ifndef RUNTIME_CAPTURE_CAPTURE_QUERY_H
#define RUNTIME_CAPTURE_CAPTURE_QUERY_H

#include "runtime/capture/captures.h"
#include "runtime/patch/patcher.h"

enum capture_measure {
    CAPTURE_CALLS,
    CAPTURE_INCLUSIVE,
    CAPTURE_EXCLUSIVE,
    CAPTURE_MIN,
    CAPTURE_MEDIAN,
    CAPTURE_MAX,
    CAPTURE_ALLOCATIONS,
    CAPTURE_BYTES,
    CAPTURE_CALLERS, /* the answer is 0, and the table lists the paths */
};

struct capture_query {
    struct trace_capture *capture;
    const char *name;
    enum capture_measure measure;
    int64_t answer;      /* stays -1 if there is none, and the capture's error says why */
    struct buffer table; /* the caller frees it */
};

/* Sets `answer` to the measure of the calls that `name` matches. */
void capture_query_measure(struct captures *captures, struct patcher *patcher,
                           struct capture_query *query);

/* Fills `table`, and sets `answer` to 0. */
void capture_query_table(struct captures *captures, struct capture_query *query);

#endif
