/* The keys by which trace-ctl tells the runtime which functions --hot has chosen. A function is
 * chosen by its symbol, which outlasts a new build, or by its place in one build. */
#ifndef CORE_HOOKING_HOT_FUNCTIONS_H
#define CORE_HOOKING_HOT_FUNCTIONS_H

#include "core/format/chunk.h"

static inline uint64_t hot_key_of_symbol(struct span symbol)
{
    return chunk_hash(symbol) | 1;
}

static inline uint64_t hot_key_of_place(struct span build_id, uint64_t offset)
{
    return (chunk_hash(build_id) + offset) << 1 | 1;
}

#endif
