#include "tools/ctl/hotspot/callers.h"

/* Limits of a search. The longest stubs, those of ciphers and digests, have some thousands of
 * instructions in a row. */
enum { MOST_INSTRUCTIONS = 20000, MOST_BRANCHES = 256 };

/* An interpreted frame, by offsets from rbp. */
enum { CALLER_SP_SLOT = -8, METHOD_SLOT = -24, BYTECODE_SLOT = -64 };

/* Whoever enters the interpreter passes the caller's stack pointer in this register. */
enum { CALLER_SP_REGISTER = 13 };

enum { LEAVE = 0xc9, BREAKPOINT = 0xcc, HALT = 0xf4 };

/* Any way through the code leads to the same caller, so the search need not know which way a branch
 * goes. It tries the other way when one ends nowhere. */
struct search {
    struct code_cache *cache;
    const struct blob *blob;
    struct found_caller *found;
    struct machine_memory memory;
    struct machine untried[MOST_BRANCHES];
    uint64_t branches[MOST_BRANCHES];
    size_t untried_count, branch_count;
};

enum progress { GOES_ON, FOUND, DEAD_END };

static bool follows_call(const struct blob *blob, uint64_t pc)
{
    struct x86_instruction in;
    for (uint64_t bytes = 2; bytes <= 8; bytes++)
        if (x86_decode(blob_code_at(blob, pc - bytes), &in) && in.bytes == bytes &&
            x86_flow_of(&in) == X86_CALL)
            return true;
    return false;
}

/* The interpreter pushes its return addresses itself. A compiled method that is to be deoptimized
 * is returned to in its stubs. Only a stub is ever called by native code. */
static bool can_return_to(const struct search *search, uint64_t pc)
{
    const struct vm *vm = search->cache->vm;
    if (!code_cache_holds(search->cache, pc))
        return search->blob->kind == BLOB_STUB;
    const struct blob *blob = code_cache_find(search->cache, pc, false);
    return blob && (blob->kind == BLOB_INTERPRETER || blob_has_safepoint(vm, blob, pc) ||
                    blob_is_in_method_stubs(vm, blob, pc) || follows_call(blob, pc));
}

static enum progress arrive(struct search *search, struct machine *machine, struct machine_value pc,
                            struct machine_value sp)
{
    if (!pc.is_known || !sp.is_known || !can_return_to(search, pc.number))
        return DEAD_END;
    machine_set(machine, X86_RSP, sp);
    search->found->registers = machine->registers;
    search->found->registers.pc = pc.number;
    search->found->registers.is_interrupted = false;
    return FOUND;
}

static enum progress pop_return_address(struct search *search, struct machine *machine)
{
    struct machine_value sp = machine_get(machine, X86_RSP);
    return arrive(search, machine, machine_load(machine, sp), machine_plus(sp, 8));
}

/* Leaves a whole frame, which starts with the return address and the caller's rbp. Java code keeps
 * no other register for its caller. */
static enum progress leave_frame(struct search *search, struct machine *machine,
                                 struct machine_value saved_rbp, struct machine_value caller_sp)
{
    machine->registers.known = 0;
    machine_set(machine, X86_RBP, machine_load(machine, saved_rbp));
    return arrive(search, machine, machine_load(machine, machine_plus(saved_rbp, 8)), caller_sp);
}

static enum progress leave_compiled_frame(struct search *search, struct machine *machine)
{
    struct machine_value caller_sp =
        machine_plus(machine_get(machine, X86_RSP), (int64_t)search->blob->frame_bytes);
    return leave_frame(search, machine, machine_plus(caller_sp, -16), caller_sp);
}

static enum progress leave_interpreted_frame(struct search *search, struct machine *machine)
{
    struct machine_value rbp = machine_get(machine, X86_RBP);
    search->found->method = machine_load(machine, machine_plus(rbp, METHOD_SLOT));
    search->found->bytecode = machine_load(machine, machine_plus(rbp, BYTECODE_SLOT));
    /* No other way gives another result, and one that ends sooner could skip this frame. */
    search->untried_count = 0;
    return leave_frame(search, machine, rbp,
                       machine_load(machine, machine_plus(rbp, CALLER_SP_SLOT)));
}

/* rbp points to the interpreter's own frame where it uses that, or goes on to the next bytecode. */
static bool needs_interpreted_frame(const struct x86_instruction *in)
{
    return (in->map == X86_MAP_PLAIN && in->opcode == LEAVE) ||
           (in->has_memory && in->base == X86_RBP) ||
           (x86_flow_of(in) == X86_JUMP && in->has_memory && in->index != X86_NO_REGISTER);
}

/* An adapter makes room for arguments between a compiled caller and its return address. */
static enum progress leave_adapter(struct search *search, struct machine *machine)
{
    struct machine_value pc = machine_load(machine, machine_get(machine, X86_RSP));
    const struct blob *caller = code_cache_find(search->cache, pc.number, false);
    if (caller && caller->kind == BLOB_METHOD)
        return arrive(search, machine, pc, machine_get(machine, CALLER_SP_REGISTER));
    return pop_return_address(search, machine);
}

static enum progress jump_indirectly(struct search *search, struct machine *machine,
                                     const struct x86_instruction *in)
{
    struct machine_value target = machine_get(machine, in->has_memory ? X86_NO_REGISTER : in->rm);
    if (search->blob->kind == BLOB_ADAPTER)
        return leave_adapter(search, machine);
    /* The interpreter returns by a jump. */
    if (search->blob->kind == BLOB_INTERPRETER && target.is_known)
        return arrive(search, machine, target, machine_get(machine, X86_RSP));
    /* In a method with a frame, this is a switch statement. */
    if (search->blob->kind == BLOB_METHOD && search->blob->frame_bytes)
        return leave_compiled_frame(search, machine);
    return pop_return_address(search, machine);
}

static bool is_new_branch(struct search *search, uint64_t pc)
{
    for (size_t i = 0; i < search->branch_count; i++)
        if (search->branches[i] == pc)
            return false;
    if (search->branch_count == MOST_BRANCHES)
        return false;
    search->branches[search->branch_count++] = pc;
    return true;
}

static enum progress follow_instruction(struct search *search, struct machine *machine)
{
    const struct blob *blob = search->blob;
    uint64_t pc = machine->registers.pc;
    struct span code = blob_code_at(blob, pc);
    struct x86_instruction in;
    /* A jump has led to another blob, which will return to this one's caller. */
    if (!code.bytes)
        return pop_return_address(search, machine);
    if (blob->frame_bytes && blob_has_safepoint(search->cache->vm, blob, pc))
        return leave_compiled_frame(search, machine);
    if (!x86_decode(code, &in) ||
        (in.map == X86_MAP_PLAIN && (in.opcode == BREAKPOINT || in.opcode == HALT)))
        return DEAD_END;
    if (blob->kind == BLOB_INTERPRETER && needs_interpreted_frame(&in))
        return leave_interpreted_frame(search, machine);

    struct x86_effect effect = x86_effect_of(&in, pc);
    machine->registers.pc += in.bytes;
    if (effect.flow == X86_RETURN)
        return pop_return_address(search, machine);
    if (effect.flow == X86_GO_ON || effect.flow == X86_CALL)
        return in.bytes < code.bytes && machine_run(machine, &in, &effect) ? GOES_ON : DEAD_END;
    if (effect.flow == X86_TRAP || !is_new_branch(search, pc))
        return DEAD_END;
    if (effect.reference != X86_VALUE)
        return jump_indirectly(search, machine, &in);
    if (effect.flow == X86_BRANCH) {
        search->untried[search->untried_count] = *machine;
        machine = &search->untried[search->untried_count++];
    }
    machine->registers.pc = effect.address;
    return GOES_ON;
}

bool callers_find(struct code_cache *cache, const struct blob *blob,
                  const struct hotspot_registers *registers, struct hotspot_stack stack,
                  struct found_caller *found)
{
    /* Its large arrays are not cleared. */
    struct search search;
    search.cache = cache;
    search.blob = blob;
    search.found = found;
    search.memory.stack = stack;
    search.memory.stack_start = registers->values[X86_RSP];
    search.untried_count = search.branch_count = 0;
    *found = (struct found_caller){0};

    struct machine machine = {*registers, &search.memory, 0};
    for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
        enum progress progress = follow_instruction(&search, &machine);
        if (progress == FOUND)
            return true;
        if (progress == DEAD_END && !search.untried_count)
            return false;
        if (progress == DEAD_END)
            machine = search.untried[--search.untried_count];
    }
    return false;
}
