/* Records any hook call, however it came about. The fast paths do the same for the common ones. For
 * the hooks. */
#ifndef RUNTIME_HOOKS_GENERAL_H
#define RUNTIME_HOOKS_GENERAL_H

#include "runtime/hooks/local.h"

void general_record(const struct hook_call *call);

/* Return addresses, each above 16 bits for the bytes that its call was seen to push. */
enum { ARGUMENT_SITES = 4096 };
extern _Atomic uint64_t general_argument_sites[ARGUMENT_SITES];

ALWAYS_INLINE uint64_t general_argument_bytes(uint64_t call_site)
{
    uint64_t entry = atomic_load_explicit(&general_argument_sites[call_site % ARGUMENT_SITES],
                                          memory_order_relaxed);
    return entry >> 16 == call_site ? (uint16_t)entry : 0;
}

#endif
