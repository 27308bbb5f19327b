/* Parses the durations and sizes that users write. Letter case does not matter, and fractions and
 * spaces are allowed. It needs no C library, and any thread may call it. */
#ifndef CORE_BASE_QUANTITY_H
#define CORE_BASE_QUANTITY_H

#include "core/base/buffer.h"

/* Both functions round to the nearest nanosecond or byte. If the text is malformed or the value
 * does not fit in 64 bits, they return false and store nothing. */

/* Reads text such as `250ns` or `1.5 ms`. The units are ns, us or µs, ms, s, m or min, and h. Only
 * 0 may go without a unit. */
bool quantity_parse_duration(struct span text, uint64_t *ns);

/* Reads text such as `4096`, `64M` or `1GiB`. K, M, G and T are powers of 1024, whether or not B or
 * iB follows. */
bool quantity_parse_size(struct span text, uint64_t *bytes);

#endif
