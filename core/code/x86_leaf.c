/* A function ends at an instruction that leaves it, provided that none of its branches leads
 * further. But a branch may be a tail call, and a call may never return, so the walk could run into
 * the next function. It notices that by the calls: a leaf calls nothing but the hooks, first the
 * entry hook, once and before any branch, and afterwards only the exit hook. */
#include "core/code/x86_leaf.h"

#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"

enum { BREAKPOINT = 0xcc, THROUGH_OPERAND = 0xff };

struct callees {
    uint64_t entry_hook, exit_hook; /* their addresses, or those of the pointers to them */
    size_t count;
};

/* Returns false if the leaf cannot have made this call, which then belongs to another function. */
static bool note_call(struct callees *callees, uint64_t callee)
{
    if (callees->count++ == 0) {
        callees->entry_hook = callee;
        return true;
    }
    if (callees->count == 2)
        callees->exit_hook = callee;
    return callee != callees->entry_hook && callee == callees->exit_hook;
}

size_t x86_leaf_bytes(struct span code)
{
    struct callees callees = {0};
    struct x86_instruction instruction;
    size_t known_bytes = 0, furthest_target = 0;
    for (size_t end = 0; x86_decode(span_from(code, end), &instruction);) {
        end += instruction.bytes;
        enum x86_flow flow = x86_flow_of(&instruction);
        bool is_direct = instruction.opcode != THROUGH_OPERAND;
        uint64_t target =
            end + (uint64_t)(is_direct ? instruction.immediate : instruction.displacement);
        if (instruction.map == X86_MAP_PLAIN && instruction.opcode == BREAKPOINT)
            flow = X86_TRAP;
        if (flow == X86_CALL && !note_call(&callees, target))
            break;
        if (flow == X86_GO_ON)
            continue;
        if (!callees.count)
            return end;

        if ((flow == X86_BRANCH || flow == X86_JUMP) && is_direct && target < code.bytes &&
            target > furthest_target)
            furthest_target = target;
        bool leaves = flow != X86_CALL && flow != X86_BRANCH;
        if (leaves || !known_bytes)
            known_bytes = end;
        if (leaves && furthest_target < end)
            break;
    }
    return known_bytes;
}
