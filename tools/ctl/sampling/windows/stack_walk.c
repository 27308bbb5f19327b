#include "tools/ctl/sampling/windows/stack_walk.h"

#include "core/base/cursor.h"
#include "core/code/x86_extent.h"
#include "tools/ctl/sampling/nearby_entry.h"

enum {
    /* How far from the estimate a return address is looked for, if only one bound is known. */
    SLACK_BYTES = 128,
    SEARCHED_BYTES = 4096,
    /* How much of a stack the system keeps above a thread's first frame. */
    START_BYTES = 2048,
    LOWEST_ADDRESS = 1 << 16,
};

/* What is known about an instruction, or about the call that ends at it. */
struct place {
    uint64_t round; /* plus 1; outside modules the code may change */
    uint32_t frame;
    bool is_in_module, starts_threads, has_rule, is_entry_tried, has_entry;
    union {
        struct pe_frame_rule rule;
        struct {
            struct x86_frame by_return, by_entry;
        };
    };
};

struct route {
    bool is_tried, exists;
    struct x86_frame frame;
};

struct walk {
    struct stack_walker *walker;
    struct span stack;
    uint64_t stack_start;
    size_t word_bytes;

    uint64_t pc, registers[PE_REGISTERS];
    bool is_in_call;    /* `pc` is a return address */
    int32_t pops_bytes; /* what the callee takes off the stack as it returns there */
};

void stack_walker_deinit(struct stack_walker *walker)
{
    process_code_deinit(&walker->code);
    x86_frame_reader_destroy(walker->reader);
    keyed_table_deinit(&walker->places);
    keyed_table_deinit(&walker->routes);
    buffer_deinit(&walker->frames);
}

static bool find_part(struct address_space space, const struct loaded_module *module,
                      uint64_t address, struct pe_function *part)
{
    for (uint64_t low = 0, high = module->table_bytes / sizeof *part; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (!span_copy_out(part, address_space_at(space, module->table + middle * sizeof *part), 0,
                           sizeof *part))
            return false;
        if (address - module->start < part->start)
            high = middle;
        else if (address - module->start >= part->end)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

/* A jump leaves the frame as it is, so the rule at its target holds. That tells a tail call, before
 * which the frame was removed, from a jump to another part of the function. */
static bool find_rule(const struct walk *walk, const struct loaded_module *module,
                      struct pe_frame_rule *rule)
{
    struct address_space space = process_code_space(&walk->walker->code);
    uint64_t pc = walk->pc;
    struct x86_instruction in;
    if (!walk->is_in_call && x86_decode(address_space_at(space, pc), &in) &&
        x86_flow_of(&in) == X86_JUMP && in.opcode != 0xff)
        pc += in.bytes + (uint64_t)in.immediate;
    struct pe_function part;
    return find_part(space, module, pc - walk->is_in_call, &part) &&
           pe_frame_rule(space, module->start, part, pc, rule);
}

static bool find_frame_by_entry(const struct walk *walk, struct x86_frame *frame)
{
    enum { STEP = ADDRESS_SPACE_AHEAD_BYTES };
    struct process_code *code = &walk->walker->code;
    uint64_t address = walk->pc - walk->is_in_call, start = address - address % STEP;
    while (address - start < NEARBY_ENTRY_BYTES - STEP && process_code_holds(code, start - 1, true))
        start -= STEP;
    return nearby_entry_frame(
        (struct nearby_code){walk->walker->reader, process_code_space(code), code->is_32, start},
        walk->pc, walk->is_in_call, frame);
}

static struct place *find_place(const struct walk *walk)
{
    struct stack_walker *walker = walk->walker;
    struct process_code *code = &walker->code;
    uint64_t address = walk->pc - walk->is_in_call;
    struct loaded_module module = {0};
    process_code_module(code, address, &module);
    if (walker->generation != code->generation) {
        walker->generation = code->generation;
        keyed_table_deinit(&walker->places);
        keyed_table_deinit(&walker->routes);
        x86_frame_reader_forget(walker->reader);
    }
    walker->places.item_bytes = sizeof(struct place);
    struct place *place =
        keyed_table_put(&walker->places, KEY_OF_ID(2 * walk->pc + walk->is_in_call));
    code->samples->failed |= !place;
    if (!place || place->is_in_module || place->round == code->round + 1)
        return place;
    *place = (struct place){
        .round = code->round + 1,
        .frame =
            samples_frame(code->samples, (struct seen_frame){.module = module.id,
                                                             .offset = address - module.start}),
        .is_in_module = module.start != 0,
        .starts_threads = module.starts_threads,
    };
    place->has_rule = !code->is_32 && find_rule(walk, &module, &place->rule);
    if (!place->has_rule)
        place->by_return = x86_frame_by_return(walker->reader, walk->pc);
    return place;
}

static bool has_word(const struct walk *walk, uint64_t address)
{
    return span_slice(walk->stack, address - walk->stack_start, walk->word_bytes).bytes != 0;
}

static uint64_t word_at(const struct walk *walk, uint64_t address)
{
    walk->walker->lacked_stack |= address >= walk->stack_start && !has_word(walk, address);
    return span_fixed(walk->stack, address - walk->stack_start, walk->word_bytes);
}

/* Returns false if the caller's frame would not lie above this one. */
static bool step_by_rule(struct walk *walk, const struct pe_frame_rule *rule)
{
    uint64_t base = walk->registers[rule->base], slot = base + (uint64_t)rule->return_at;
    uint64_t sp = rule->is_trap ? word_at(walk, slot + 3 * sizeof slot) : slot + sizeof slot;
    uint64_t pc = word_at(walk, slot);
    if (!has_word(walk, slot) || sp <= walk->registers[X86_RSP])
        return false;
    for (unsigned i = 0; i < PE_REGISTERS; i++)
        if (rule->saved >> i & 1)
            walk->registers[i] = word_at(walk, base + (uint64_t)rule->saved_at[i]);
    walk->registers[X86_RSP] = sp;
    walk->pc = pc;
    walk->is_in_call = !rule->is_trap;
    walk->pops_bytes = 0;
    return true;
}

/* Returns the frame that the walk would be in after a call of `target`, and perhaps tail calls. */
static struct route route_from(const struct walk *walk, uint64_t target)
{
    struct stack_walker *walker = walk->walker;
    uint64_t key[] = {target, 2 * walk->pc + walk->is_in_call};
    walker->routes.item_bytes = sizeof(struct route);
    struct route *route = keyed_table_put(&walker->routes, (struct span){key, sizeof key});
    walker->code.samples->failed |= !route;
    if (route && !route->is_tried)
        route->exists =
            x86_frame_by_entry(walker->reader, target, walk->pc, walk->is_in_call, &route->frame);
    if (route)
        route->is_tried = true;
    return route ? *route : (struct route){0};
}

static bool follows_call(const struct walk *walk, uint64_t slot, bool is_guess, uint64_t *target)
{
    uint64_t address = word_at(walk, slot);
    return slot >= walk->registers[X86_RSP] && address >= LOWEST_ADDRESS &&
           !has_word(walk, address) && process_code_holds(&walk->walker->code, address, is_guess) &&
           x86_frame_follows_call(walk->walker->reader, address, target);
}

/* A stack is littered with the return addresses of earlier calls. So where the slot is a guess, the
 * call before the address must be one that can have led here. */
static bool holds_return(const struct walk *walk, uint64_t slot, bool is_guess)
{
    uint64_t target;
    if (!follows_call(walk, slot, is_guess, &target))
        return false;
    struct route route =
        is_guess && target ? route_from(walk, target) : (struct route){.exists = true};
    return route.exists || route.frame.has_open_end;
}

static bool step_to(struct walk *walk, uint64_t slot, int32_t saved_fp_at,
                    const struct place *place)
{
    if (saved_fp_at != X86_FP_UNCHANGED)
        walk->registers[X86_RBP] =
            saved_fp_at == X86_FP_LOST ? 0 : word_at(walk, slot + (uint64_t)saved_fp_at);
    walk->registers[X86_RSP] = slot + walk->word_bytes;
    walk->pc = word_at(walk, slot);
    walk->is_in_call = true;
    walk->pops_bytes = walk->walker->code.is_32 ? place->by_return.pops_bytes : 0;
    return true;
}

static uint64_t slot_of(const struct walk *walk, const struct x86_frame *frame, int32_t pops_bytes)
{
    uint64_t base = frame->base == X86_FRAME_FROM_FP
                        ? walk->registers[X86_RBP]
                        : walk->registers[X86_RSP] + (uint64_t)(pops_bytes > 0 ? pops_bytes : 0);
    return frame->base ? base + (uint64_t)frame->return_at : 0;
}

/* A function that aligns the stack copies its return address to below the gap, and its caller's
 * frame begins after the original. This returns the slot of the original. */
static uint64_t original_of(const struct walk *walk, uint64_t slot, uint64_t outer_fp)
{
    for (uint64_t at = slot + walk->word_bytes; at < slot + SLACK_BYTES && at != outer_fp;
         at += walk->word_bytes)
        if (word_at(walk, at) == word_at(walk, slot))
            return at;
    return slot;
}

static bool step_by_frame_pointer(struct walk *walk, const struct place *place)
{
    uint64_t fp = walk->registers[X86_RBP], slot = fp + walk->word_bytes;
    if (!holds_return(walk, slot, true))
        return false;
    if (!place->by_return.base)
        slot = original_of(walk, slot, word_at(walk, fp));
    return step_to(walk, slot, (int32_t)(fp - slot), place);
}

/* Returns the first slot near the stack pointer, and below `end`, that may hold the return address.
 * Returns 0 if there is none. */
static uint64_t nearby_return(const struct walk *walk, uint64_t end)
{
    uint64_t sp = walk->registers[X86_RSP];
    for (uint64_t slot = sp; slot < sp + SLACK_BYTES && slot < end; slot += walk->word_bytes)
        if (holds_return(walk, slot, true))
            return slot;
    return 0;
}

/* For the few instructions in which a function has aligned the stack and has no frame. */
static bool step_over_gap(struct walk *walk, const struct place *place)
{
    uint64_t slot = nearby_return(walk, UINT64_MAX);
    return slot && step_to(walk, original_of(walk, slot, walk->registers[X86_RBP]),
                           X86_FP_UNCHANGED, place);
}

/* Without a frame of its own, a function has the frame pointer of some caller further out. */
static bool may_lack_frame(const struct walk *walk, const struct place *place)
{
    if (place->by_return.saved_fp_at == X86_FP_UNCHANGED)
        return true;
    if (place->has_entry)
        return place->by_entry.base == X86_FRAME_FROM_SP ||
               place->by_entry.saved_fp_at == X86_FP_UNCHANGED;
    return nearby_return(walk, walk->registers[X86_RBP]) != 0;
}

/* Where the function's entry is unknown, a return address on the stack may tell it. That address is
 * the right one if the way from there puts it exactly where it is. */
static bool step_by_search(struct walk *walk, const struct place *place)
{
    uint64_t sp = walk->registers[X86_RSP], target;
    for (uint64_t slot = sp; slot < sp + SEARCHED_BYTES && has_word(walk, slot);
         slot += walk->word_bytes) {
        if (!follows_call(walk, slot, true, &target) || !target)
            continue;
        struct x86_frame frame = route_from(walk, target).frame;
        if (frame.is_exact && slot_of(walk, &frame, 0) == slot)
            return step_to(walk, slot, frame.saved_fp_at, place);
    }
    return false;
}

/* The way to the return gives the lowest slot that can hold the return address, and the way from
 * the entry gives the highest. */
static bool step_by_bounds(struct walk *walk, const struct place *place)
{
    const struct x86_frame *known = place->by_entry.base ? &place->by_entry : &place->by_return;
    uint64_t low = slot_of(walk, &place->by_return, walk->pops_bytes);
    uint64_t high = slot_of(walk, &place->by_entry, 0);
    if (!known->base)
        return false;
    uint64_t range_bytes = low && high >= low ? high - low : SLACK_BYTES;
    for (uint64_t i = 0; i <= range_bytes && i < walk->stack.bytes; i += walk->word_bytes) {
        uint64_t slot = low ? low + i : high - i;
        if (holds_return(walk, slot, true))
            return step_to(walk, slot, known->saved_fp_at, place);
    }
    return false;
}

/* Tries the ways to find the return address, from the surest on. */
static bool step_by_code(struct walk *walk, struct place *place)
{
    const struct x86_frame *onward = &place->by_return, *from_entry = &place->by_entry;
    uint64_t slot = slot_of(walk, onward, walk->pops_bytes);
    if (onward->is_exact &&
        (onward->base == X86_FRAME_FROM_FP || walk->pops_bytes != X86_POPS_UNKNOWN) &&
        holds_return(walk, slot, false))
        return step_to(walk, slot, onward->saved_fp_at, place);

    if (!place->is_entry_tried)
        place->has_entry = place->is_in_module && find_frame_by_entry(walk, &place->by_entry);
    place->is_entry_tried = true;
    slot = slot_of(walk, from_entry, 0);
    if (from_entry->is_exact && holds_return(walk, slot, true))
        return step_to(walk, slot, from_entry->saved_fp_at, place);

    if (step_by_bounds(walk, place))
        return true;

    bool lacks_frame = may_lack_frame(walk, place);
    bool is_in_gap =
        lacks_frame && place->has_entry && !walk->is_in_call && !onward->base && !from_entry->base;
    return (is_in_gap && step_over_gap(walk, place)) ||
           (!lacks_frame && step_by_frame_pointer(walk, place)) || step_by_search(walk, place);
}

/* The system ends the chain of return addresses, or that of frame pointers, with 0. */
static bool is_at_start(const struct walk *walk, const struct stopped_thread *thread,
                        bool has_caller)
{
    uint64_t fp = walk->registers[X86_RBP];
    bool is_at_top = thread->has_top && !has_word(walk, walk->registers[X86_RSP] + START_BYTES);
    return has_caller ? !walk->pc || is_at_top
                      : is_at_top && has_word(walk, fp) && !word_at(walk, fp);
}

static bool read_word(void *walk, uint64_t address, uint64_t *word)
{
    *word = word_at(walk, address);
    return has_word(walk, address);
}

/* Goes on to the next frame that is not Java's, if it is not there yet. Returns false on failure.
 */
static bool pass_java(struct walk *walk)
{
    enum { KEPT_BY_CALLS = 0xf0f8, MOST_FRAMES = 1 << 20 };
    struct process_code *code = &walk->walker->code;
    struct hotspot_registers registers = {.pc = walk->pc,
                                          .known = walk->is_in_call ? KEPT_BY_CALLS : UINT16_MAX,
                                          .is_interrupted = !walk->is_in_call};
    memcpy(registers.values, walk->registers, sizeof registers.values);
    for (size_t count = 0; process_code_is_java(code, registers.pc); count++)
        if (count == MOST_FRAMES ||
            !java_walker_step(&code->java, &registers, (struct hotspot_stack){read_word, walk},
                              &walk->walker->frames))
            return false;
    memcpy(walk->registers, registers.values, sizeof registers.values);
    walk->pc = registers.pc;
    walk->is_in_call = !registers.is_interrupted;
    return true;
}

bool stack_walker_walk(struct stack_walker *walker, const struct stopped_thread *thread)
{
    struct process_code *code = &walker->code;
    if (!walker->reader)
        walker->reader = x86_frame_reader_create(process_code_space(code), code->is_32);
    code->samples->failed |= !walker->reader;
    struct walk walk = {.walker = walker,
                        .stack = thread->stack,
                        .stack_start = thread->registers[X86_RSP],
                        .word_bytes = code->is_32 ? 4 : 8,
                        .pc = thread->pc};
    memcpy(walk.registers, thread->registers, sizeof walk.registers);
    walker->frames.bytes = 0;
    walker->lacked_stack = false;
    for (struct place *place; walker->reader && pass_java(&walk) && (place = find_place(&walk));) {
        buffer_put(&walker->frames, &place->frame, sizeof place->frame);
        bool has_caller =
            place->has_rule ? step_by_rule(&walk, &place->rule) : step_by_code(&walk, place);
        if (!has_caller ||
            !(java_walker_holds(&code->java, walk.pc) || process_code_holds(code, walk.pc, false)))
            return place->starts_threads && is_at_start(&walk, thread, has_caller);
    }
    return false;
}

/* The stubs of ntdll.dll and win32u.dll load the call's number, call the kernel, and return. */
bool stack_walker_is_in_system_call(struct stack_walker *walker, uint64_t pc)
{
    static const struct span WAYS_IN[] = {
        {"\x0f\x05", 2},                     /* syscall */
        {"\xcd\x2e", 2},                     /* int 0x2e */
        {"\xff\x14\x25\x00\x10\xfe\x7f", 7}, /* Wine's call through a fixed address */
    };
    enum { STUB_BYTES_OF_32 = 12 }; /* mov eax, NUMBER; mov edx, GATE; call edx */
    struct address_space space = process_code_space(&walker->code);
    if (walker->code.is_32) {
        struct span stub = address_space_at(space, pc - STUB_BYTES_OF_32);
        return span_starts_with(stub, "\xb8") && span_starts_with(span_from(stub, 5), "\xba") &&
               span_starts_with(span_from(stub, 10), "\xff\xd2");
    }
    for (size_t i = 0; i < sizeof WAYS_IN / sizeof *WAYS_IN; i++) {
        struct span code = address_space_at(space, pc - WAYS_IN[i].bytes);
        if (span_equal(span_slice(code, 0, WAYS_IN[i].bytes), WAYS_IN[i]) &&
            span_starts_with(span_from(code, WAYS_IN[i].bytes), "\xc3"))
            return true;
    }
    return false;
}
