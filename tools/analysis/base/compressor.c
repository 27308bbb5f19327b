/* Gives core/ a zstd context through the library's stable calls. */
#include "core/format/encoder/compressor.h"

bool compressor_init(struct compressor *compressor)
{
    *compressor = (struct compressor){.zstd = ZSTD_createCCtx()};
    return compressor->zstd != NULL;
}

void compressor_deinit(struct compressor *compressor)
{
    ZSTD_freeCCtx(compressor->zstd);
}

void compressor_expect_noise(struct compressor *compressor)
{
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_hashLog,
                           ZSTD_cParam_getBounds(ZSTD_c_hashLog).lowerBound);
}
