/* Makes jumps proof against debuggers. A debugger sets a breakpoint by writing one byte over the
 * start of an instruction, as its file has it. That place may now lie in the middle of a jump's
 * distance, and the jump would then go astray. So each such byte is a breakpoint already, and the
 * debugger changes nothing. That fixes the distance, and a second jump, the hop, lies where it
 * leads. All hops are equally far from their jumps, so they lie in the same order. */
#ifndef CORE_HOOKING_HOPS_H
#define CORE_HOOKING_HOPS_H

#include "core/hooking/plan.h"

enum { BREAKPOINT = 0xcc };

/* The distance from a jump to its hop. Its last byte is a breakpoint too if there is room so far
 * below the module. Any other value serves if gates keep that byte off the instructions' starts. */
static inline int64_t hops_distance(uint8_t last_byte)
{
    return (int32_t)((uint32_t)last_byte << 24 | BREAKPOINT * 0x10101);
}

/* Appends the hops to the trampolines, and sets hops_at. */
void hops_add(struct plan *plan, const struct plan_input *input);

/* Whether a breakpoint at one of the instructions that a patch covers would change it. */
bool hops_are_needed_by(const struct plan_patch *patch);

#endif
