/* Finds the caller of a frame in a JVM's generated code, at any instruction. That code has no
 * unwind tables, and HotSpot knows a frame's shape only at safepoints. So this follows the code
 * ahead, to where the frame is whole or is left. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_CALLERS_H
#define TOOLS_CTL_HOTSPOT_CALLERS_H

#include "tools/ctl/hotspot/code_cache.h"
#include "tools/ctl/hotspot/machine.h"

struct found_caller {
    struct hotspot_registers registers;
    /* If the frame was an interpreted one: its method, and the bytecode that it last noted. These
     * are set even if no caller is found. */
    struct machine_value method, bytecode;
};

/* Returns false unless it finds a caller whose address a call could return to. */
bool callers_find(struct code_cache *cache, const struct blob *blob,
                  const struct hotspot_registers *registers, struct hotspot_stack stack,
                  struct found_caller *found);

#endif
