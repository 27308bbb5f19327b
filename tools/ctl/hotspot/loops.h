/* Tells which inlined method's loop an instruction lies in. A loop polls for a safepoint on each
 * turn, which says whose loop it is, and all of the loop runs within that method. One thread at a
 * time. */
#ifndef TOOLS_CTL_HOTSPOT_LOOPS_H
#define TOOLS_CTL_HOTSPOT_LOOPS_H

#include "tools/ctl/hotspot/code_cache.h"

/* Returns a scope of scopes.h, whose own place in the bytecode means nothing. Outside all loops
 * that poll, it is OUTERMOST_SCOPE. */
uint32_t loops_find_scope(struct code_cache *cache, struct blob *blob, uint64_t pc);

#endif
