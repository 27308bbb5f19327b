// The program has functions with the names of zstd's and xxHash's. The runtime must use its own.
//: program-flags -rdynamic
//: path main 1
//: path main;ZSTD_compress 300000
//: path main;XXH3_64bits 1
#include "../program.h"

#define HARMLESS(name)                                                                             \
    void name(void);                                                                               \
    NOINLINE void name(void)                                                                       \
    {                                                                                              \
        WORK();                                                                                    \
    }
#define FATAL(name)                                                                                \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
        abort();                                                                                   \
    }

HARMLESS(ZSTD_compress)
HARMLESS(XXH3_64bits)
FATAL(ZSTD_compress2)
FATAL(ZSTD_compressBound)
FATAL(ZSTD_compressCCtx)
FATAL(ZSTD_createCCtx)
FATAL(ZSTD_createCCtx_advanced)
FATAL(ZSTD_initStaticCCtx)
FATAL(ZSTD_isError)
FATAL(XXH64)

int main(void)
{
    for (int i = 0; i < 300000; i++)
        ZSTD_compress();
    XXH3_64bits();
    return 0;
}
