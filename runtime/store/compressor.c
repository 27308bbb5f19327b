/* The runtime's version of core/format/encoder/compressor.h. Its zstd context lies in one block of
 * the runtime's heap, so zstd never calls the program's allocator. */
#define ZSTD_STATIC_LINKING_ONLY
#include "core/format/encoder/compressor.h"

#include "core/base/memory.h"

static size_t space_bytes(void)
{
    return ZSTD_estimateCCtxSize(1);
}

bool compressor_init(struct compressor *compressor)
{
    void *space = memory_resize(NULL, 0, space_bytes());
    *compressor =
        (struct compressor){space ? ZSTD_initStaticCCtx(space, space_bytes()) : NULL, space};
    return compressor->zstd != NULL;
}

void compressor_deinit(struct compressor *compressor)
{
    if (compressor->space)
        memory_resize(compressor->space, space_bytes(), 0);
}

/* Makes zstd search for matches as seldom as it can. That setting also turns the entropy coding of
 * literals off, unless it is asked for explicitly. */
void compressor_expect_noise(struct compressor *compressor)
{
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_hashLog, ZSTD_HASHLOG_MIN);
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_targetLength, ZSTD_TARGETLENGTH_MAX);
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
}
