/* Writes the trampolines of one part, and the patches that lead to them. */
#ifndef CORE_HOOKING_TRAMPOLINES_H
#define CORE_HOOKING_TRAMPOLINES_H

#include "core/hooking/steps.h"

/* `entry` is the offset of any function's first instruction. The stack inside a call's stub is
 * unwound like the one there. */
void trampolines_add(struct plan *plan, struct steps *steps, uint32_t entry);

#endif
