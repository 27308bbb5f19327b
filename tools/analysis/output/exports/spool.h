/* A stack of bytes that keeps only its top in memory, and the rest in a temporary file without a
 * name. For exports, one thread at a time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_SPOOL_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_SPOOL_H

#include "core/base/buffer.h"

/* All zero is empty. */
struct spool {
    struct buffer top;
    uint64_t file_bytes;
    int descriptor;
    bool has_file;
    int error; /* the errno value of the first failure */
};

void spool_deinit(struct spool *spool);

/* For items of a few bytes. False on failure, and for a pop when the spool is empty. */
bool spool_push(struct spool *spool, const void *item, size_t bytes);
bool spool_pop(struct spool *spool, void *item, size_t bytes);

#endif
