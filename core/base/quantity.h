/* Parses the durations and sizes that users write, in any letter case, with or without a fraction
 * and spaces. It needs no C library. Any thread. */
#ifndef CORE_BASE_QUANTITY_H
#define CORE_BASE_QUANTITY_H

#include "core/base/buffer.h"

/* Both round to the nearest whole unit. For malformed text, or a value past 64 bits, they return
 * false and store nothing. */

/* `250ns`, `1.5 ms`: in ns, us or µs, ms, s, m or min, and h. Only 0 needs no unit. */
bool quantity_parse_duration(struct span text, uint64_t *ns);

/* `4096`, `64M`, `1GiB`: K, M, G and T are powers of 1024, with or without B or iB. */
bool quantity_parse_size(struct span text, uint64_t *bytes);

#endif
