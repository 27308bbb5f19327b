/* Deflates a text in pieces, on several threads, while the caller goes on. The result does not
 * depend on their number. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_DEFLATION_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_DEFLATION_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/base/buffer.h"

struct deflation {
    struct span text;
    struct buffer *pieces; /* NULL without memory */
    size_t piece_count;
    atomic_size_t next_piece;
    pthread_t *threads;
    size_t thread_count;
};

/* `jobs` counts the caller's thread too. The struct and the text must stay in place until
 * deflation_finish, which has to follow. */
void deflation_start(struct deflation *deflation, struct span text, unsigned jobs);

/* Helps with what is left, and appends the texts of so many deflations as one zlib stream. Without
 * memory, `out` fails. */
void deflation_finish(struct deflation *deflations, size_t count, struct buffer *out);

#endif
