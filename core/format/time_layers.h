/* Packs time bytes of which one value makes up a large share, as with untimed calls, or with dense
 * calls and a clock that moves in steps. A layer is that value and a bit for each time byte, which
 * leaves the other bytes to the next layer. Entropy coding then has an eighth of the bytes to go
 * through. docs/contributing/format.md gives the layout. Any thread may call these. */
#ifndef CORE_FORMAT_TIME_LAYERS_H
#define CORE_FORMAT_TIME_LAYERS_H

#include "core/base/buffer.h"

enum { MOST_TIME_LAYERS = 4, TIME_LAYERS_SLACK_BYTES = 8 };

/* Replaces the contents of `out` with fewer than `count` bytes, and returns the number of layers.
 * Returns 0 if no value is common enough, or without memory. */
unsigned time_layers_pack(const uint8_t *times, size_t count, struct buffer *out);

/* Returns false unless `packed` holds exactly `count` times in so many layers. `times` needs
 * TIME_LAYERS_SLACK_BYTES of room after them. */
bool time_layers_unpack(struct span packed, unsigned layers, uint8_t *times, size_t count);

#endif
