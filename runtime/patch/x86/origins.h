/* Finds every constant that can be in a register at an instruction, by following copies backward
 * through registers and the stack frame. For the writer. */
#ifndef RUNTIME_PATCH_X86_ORIGINS_H
#define RUNTIME_PATCH_X86_ORIGINS_H

#include "runtime/patch/x86/flow_graph.h"

/* An origin is the constant, or with this bit the address of the GOT entry that holds it. */
#define ORIGIN_IN_GOT ((uint64_t)1 << 63)

/* Appends the origins, as uint64_t, of what `reg` holds before `node` runs. False if it may also
 * hold something else. */
bool origins_find(const struct flow_graph *graph, uint32_t node, enum x86_register reg,
                  struct buffer *origins);

#endif
