/* Tells which computed jump of a function leads to which cases. The flow graph knows only that any
 * may lead to any. This goes by the code that compilers emit for a switch, so it is likely but not
 * certain to be right. For the writer. */
#ifndef RUNTIME_PATCH_X86_JUMP_TABLES_H
#define RUNTIME_PATCH_X86_JUMP_TABLES_H

#include "runtime/patch/x86/flow_graph.h"

/* Two nodes. `target` is FLOW_NO_NODE if the jump's table was not found. */
struct jump_case {
    uint32_t jump, target;
};

/* Appends at least one struct jump_case for each computed jump. */
void jump_tables_find(const struct flow_graph *graph, struct buffer *cases);

#endif
