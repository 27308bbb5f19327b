/* Tells which inlined method's loop an instruction lies in. A loop has a safepoint on each turn, a
 * poll or a call, which says whose loop it is. All of the loop runs within that method. One thread
 * at a time. */
#ifndef TOOLS_CTL_HOTSPOT_LOOPS_H
#define TOOLS_CTL_HOTSPOT_LOOPS_H

#include "tools/ctl/hotspot/code_cache.h"
#include "tools/ctl/hotspot/methods.h"

/* Returns a scope of scopes.h, whose own place in the bytecode means nothing. Outside all loops
 * with safepoints, it is OUTERMOST_SCOPE. */
uint32_t loops_find_scope(struct code_cache *cache, struct java_methods *methods, struct blob *blob,
                          uint64_t pc);

#endif
