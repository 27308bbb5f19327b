/* A spool is a stack of bytes that may be larger than memory. Only its top is in memory, and the
 * rest is in a temporary file. One thread at a time. */
#ifndef TOOLS_ANALYSIS_BASE_SPOOL_H
#define TOOLS_ANALYSIS_BASE_SPOOL_H

#include "core/base/buffer.h"

/* All zero is an empty spool. */
struct spool {
    struct buffer top;
    uint64_t file_bytes;
    int descriptor;
    bool has_file;
    int error; /* the errno value of the first failure */
};

void spool_deinit(struct spool *spool);

/* Items must be shorter than 1 MiB. Both return false on failure, and spool_pop also does when
 * the spool is empty. */
bool spool_push(struct spool *spool, const void *item, size_t bytes);
bool spool_pop(struct spool *spool, void *item, size_t bytes);

#endif
