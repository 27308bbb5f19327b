#include "tools/ctl/hotspot/inlining.h"

#include "core/code/x86_instruction.h"
#include "tools/ctl/hotspot/loops.h"
#include "tools/ctl/hotspot/scopes.h"

/* How many positions to look at on each side of one that cannot be trusted. */
enum { NEAR_POSITIONS = 4 };

static bool is_detailed(const struct vm *vm, struct blob *blob)
{
    for (size_t i = 0; !blob->detail && i < position_count(vm, blob); i++)
        if (position_scope(vm, blob, i) && !blob_has_safepoint(vm, blob, position_pc(vm, blob, i)))
            blob->detail = DETAIL_EVERYWHERE;
    if (!blob->detail)
        blob->detail = DETAIL_AT_SAFEPOINTS;
    return blob->detail == DETAIL_EVERYWHERE;
}

/* If the compiler inlined a call late, as it does with method handles and string concatenation, it
 * gives the scope of that call to all instructions that it makes up afterwards. So a scope at a
 * call is believed only if it is rare, as that of an intrinsic is. */
static bool is_trusted(struct java_methods *methods, const struct blob *blob, uint32_t scope)
{
    enum { FIRST_INVOKE = 182, LAST_INVOKE = 186, INVOKE_HANDLE = 233, RARE = 2 };
    unsigned bytecode = scope_bytecode(methods, blob, scope), count = 0;
    if ((bytecode < FIRST_INVOKE || bytecode > LAST_INVOKE) && bytecode != INVOKE_HANDLE)
        return true;
    for (size_t i = 0; i < position_count(methods->vm, blob) && count <= RARE; i++)
        count += position_scope(methods->vm, blob, i) == scope;
    return count <= RARE;
}

static uint32_t nearest_trusted(struct java_methods *methods, const struct blob *blob,
                                size_t position, int direction)
{
    for (int distance = 1; distance <= NEAR_POSITIONS; distance++) {
        uint32_t scope =
            position_scope(methods->vm, blob, position + (size_t)(distance * direction));
        if (is_trusted(methods, blob, scope))
            return scope;
    }
    return OUTERMOST_SCOPE;
}

/* Code that has no position of its own lies before that of other code, as the tail of one slow path
 * lies before the call in the next. Control then leaves it on the way there. */
static bool runs_straight_to(const struct blob *blob, uint64_t pc, uint64_t position)
{
    struct x86_instruction in;
    for (; x86_decode(blob_code_at(blob, pc), &in); pc += in.bytes) {
        enum x86_flow flow = x86_flow_of(&in);
        if (pc + in.bytes >= position)
            return true;
        if (flow == X86_JUMP || flow == X86_RETURN)
            return false;
    }
    return false;
}

bool inlining_put_frames(struct code_cache *cache, struct java_methods *methods, struct blob *blob,
                         const struct hotspot_registers *registers, struct buffer *frames)
{
    const struct vm *vm = cache->vm;
    uint64_t pc = registers->pc;
    size_t position = position_after(vm, blob, pc + registers->is_interrupted);
    uint32_t scope = position_scope(vm, blob, position);
    if (!registers->is_interrupted && blob_has_safepoint(vm, blob, pc))
        return scope_put_frames(methods, blob, scope, true, frames);

    uint32_t loop = loops_find_scope(cache, methods, blob, pc - !registers->is_interrupted);
    if (!is_detailed(vm, blob))
        return scope_put_frames(methods, blob, loop, false, frames);
    bool has_line = is_trusted(methods, blob, scope);
    if (!has_line)
        scope = nearest_trusted(methods, blob, position, 1);
    has_line = has_line && runs_straight_to(blob, pc, position_pc(vm, blob, position));
    if (!has_line)
        scope = scope_common(vm, blob, nearest_trusted(methods, blob, position, -1), scope);
    /* An instruction that two methods share has the scope of either. */
    bool is_in_loop = scope_common(vm, blob, loop, scope) == loop;
    return scope_put_frames(methods, blob, is_in_loop ? scope : loop, has_line && is_in_loop,
                            frames);
}
