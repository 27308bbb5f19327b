/* Packs time bytes two to a byte where a few values make up nearly all of them, as with dense calls
 * and a clock that moves in steps. Entropy coding costs by the byte, so this halves it.
 * docs/contributing/format.md gives the layout. Any thread. */
#ifndef CORE_FORMAT_TIME_PAIRS_H
#define CORE_FORMAT_TIME_PAIRS_H

#include "core/base/buffer.h"

enum { PALETTE_BYTES = 15 };

#ifdef __x86_64__
/* Needs AVX2. Replaces the contents of `out` with fewer than `count` bytes, or returns false. */
bool time_pairs_pack(const uint8_t *times, size_t count, struct buffer *out);
#endif

/* False if `packed` does not hold exactly `count` times. */
bool time_pairs_unpack(struct span packed, uint8_t *times, size_t count);

#endif
