/* Packs two time bytes into one where a few values make up nearly all of them, as with dense calls
 * and a clock that moves in steps. Entropy coding takes time for each byte, so packing halves that
 * time. docs/contributing/format.md gives the layout. Any thread may call these. */
#ifndef CORE_FORMAT_TIME_PAIRS_H
#define CORE_FORMAT_TIME_PAIRS_H

#include "core/base/buffer.h"

enum { PALETTE_BYTES = 15 };

#ifdef __x86_64__
/* Replaces the contents of `out` with fewer than `count` bytes, or returns false. The processor
 * must have AVX2. */
bool time_pairs_pack(const uint8_t *times, size_t count, struct buffer *out);
#endif

/* Returns false unless `packed` holds exactly `count` times. */
bool time_pairs_unpack(struct span packed, uint8_t *times, size_t count);

#endif
