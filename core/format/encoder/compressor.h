/* The zstd context of an encoder. Each program that links core/ defines these functions. The
 * runtime contains its own zstd and gives it memory through calls that may change between versions
 * of zstd. The tools load the system's library, so they keep to the stable calls. One thread at a
 * time may use a compressor. */
#ifndef CORE_FORMAT_ENCODER_COMPRESSOR_H
#define CORE_FORMAT_ENCODER_COMPRESSOR_H

#include <stdbool.h>
#include <zstd.h>

struct compressor {
    ZSTD_CCtx *zstd;
    void *space; /* the memory that zstd works in, if it does not allocate its own */
};

/* Returns false without memory. Call compressor_deinit either way. */
bool compressor_init(struct compressor *compressor);
void compressor_deinit(struct compressor *compressor);

/* Tells zstd to spend as little time as it can on looking for repeated bytes. That lasts until the
 * context's parameters are reset. */
void compressor_expect_noise(struct compressor *compressor);

#endif
