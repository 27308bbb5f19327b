/* The zstd context of an encoder. Whoever links core/ defines these functions. The runtime contains
 * its zstd and gives it memory of its own, through calls that may change between versions of zstd.
 * The tools load the system's library, so they keep to the stable calls. One thread at a time. */
#ifndef CORE_FORMAT_COMPRESSOR_H
#define CORE_FORMAT_COMPRESSOR_H

#include <stdbool.h>
#include <zstd.h>

struct compressor {
    ZSTD_CCtx *zstd;
    void *space; /* if zstd does not allocate for itself */
};

/* False without memory. The compressor may be given to compressor_deinit either way. */
bool compressor_init(struct compressor *compressor);
void compressor_deinit(struct compressor *compressor);

/* Until its parameters are reset, it spends as little time as it can on looking for repeats. */
void compressor_expect_noise(struct compressor *compressor);

#endif
