/* Finds every constant that can be in a register at an instruction, by following copies backward
 * through registers and the stack frame. For the writer. */
#ifndef RUNTIME_PATCH_X86_REACHING_CONSTANTS_H
#define RUNTIME_PATCH_X86_REACHING_CONSTANTS_H

#include "runtime/patch/x86/flow_graph.h"

/* Marks a result that is not the constant itself, but the address of the GOT entry that holds it.
 */
#define CONSTANT_IN_GOT ((uint64_t)1 << 63)

/* Appends, as uint64_t, the constants that `reg` can hold just before `node` runs. False if it can
 * also hold something else. */
bool reaching_constants_find(const struct flow_graph *graph, uint32_t node, enum x86_register reg,
                             struct buffer *constants);

#endif
