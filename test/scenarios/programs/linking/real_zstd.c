// The program links the real zstd for its own use.
//: libraries -lzstd
//: path main 1
//: path main;round_trip 100
#include "../program.h"

#include <string.h>
#include <zstd.h>

static size_t round_trip(void)
{
    static const char original[4096] = "some text, and many zeros";
    char packed[4096], unpacked[4096];
    size_t bytes = ZSTD_compress(packed, sizeof packed, original, sizeof original, 1);
    CHECK(ZSTD_decompress(unpacked, sizeof unpacked, packed, bytes) == sizeof original);
    CHECK(memcmp(unpacked, original, sizeof original) == 0);
    return bytes;
}

int main(void)
{
    size_t bytes = 0;
    for (int i = 0; i < 100; i++)
        bytes += round_trip();
    printf("%zu\n", bytes);
    return 0;
}
