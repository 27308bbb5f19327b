/* Finds the hook calls that can be fused, by what lies between them. For the writer. */
#ifndef RUNTIME_PATCH_X86_STRAIGHT_CODE_H
#define RUNTIME_PATCH_X86_STRAIGHT_CODE_H

#include "runtime/patch/x86/hook_sites.h"

/* Sets is_straight and begins_function in all sites of the graph, which are in its order. */
void straight_code_mark(const struct flow_graph *graph, struct hook_site *sites, size_t count);

#endif
