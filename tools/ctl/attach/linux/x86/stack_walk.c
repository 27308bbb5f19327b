#include "tools/ctl/attach/linux/x86/stack_walk.h"

#include <stddef.h>
#include <string.h>
#include <ucontext.h>

enum {
    /* How far a stack without tables is searched, unless its end is known. */
    SEARCH_LIMIT_BYTES = 8 << 20,
    USER_CODE_SEGMENT = 0x33,
    LARGEST_SIGNAL_FRAME_BYTES = 1 << 10, /* without the vector registers, which follow it */
    PLT_SLOT_BYTES = 16,
    PLT_PUSH_END = 11,
};

static bool read_word(struct stack_walk *walk, uint64_t address, uint64_t *word)
{
    uint64_t page_address = address - address % PAGE_BYTES;
    if (page_address != walk->page_address)
        walk->page_address =
            remote_read(walk->remote, page_address, walk->page, PAGE_BYTES) ? page_address : 0;
    *word = walk->page[address % PAGE_BYTES / 8];
    return walk->page_address && address % 8 == 0;
}

const struct cached_rule *stack_walk_rule(struct stack_walk *walk, const struct attach_frame *frame)
{
    uint64_t pc = frame->pc - !frame->is_interrupted;
    struct cached_rule *cached = &walk->rules[(pc ^ pc >> 10) % CACHED_RULES];
    if (cached->pc == pc)
        return cached;
    *cached = (struct cached_rule){.pc = pc};
    const struct remote_module *module = remote_module_at(walk->remote, pc);
    if (!module || !module->tables.bytes)
        return cached;
    /* The tables hold only distances, so they work wherever their copy lies. */
    uint64_t shift = (uintptr_t)module->tables.data - module->tables_address, start;
    const uint8_t *entry =
        eh_frame_find_indexed((const uint8_t *)(module->index + shift), pc + shift);
    if (entry && eh_frame_rule(entry, pc + shift, &cached->rule, &start))
        cached->function = start - shift;
    else
        cached->rule = (struct frame_rule){0};
    return cached;
}

/* mov $SYS_rt_sigreturn, %rax; syscall */
static bool is_signal_return(const struct stack_walk *walk, uint64_t pc)
{
    static const uint8_t expected[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
    uint8_t code[sizeof expected];
    return remote_read(walk->remote, pc, code, sizeof code) &&
           memcmp(code, expected, sizeof code) == 0;
}

static uint64_t register_in(uint64_t context, int number)
{
    return context + offsetof(ucontext_t, uc_mcontext.gregs) + (size_t)number * sizeof(greg_t);
}

/* Whether the kernel has put a signal's context at this address. */
static bool is_signal_context(struct stack_walk *walk, uint64_t context)
{
    uint64_t segments, vectors;
    return read_word(walk, register_in(context, REG_CSGSFS), &segments) &&
           (uint16_t)segments == USER_CODE_SEGMENT &&
           read_word(walk, context + offsetof(ucontext_t, uc_mcontext.fpregs), &vectors) &&
           vectors - context < LARGEST_SIGNAL_FRAME_BYTES;
}

static void note_interruption(struct stack_walk *walk, uint64_t context)
{
    buffer_put(&walk->interruptions, &(uint64_t){register_in(context, REG_RIP)}, sizeof(uint64_t));
}

/* For the rest of a stack that cannot be unwound. This may also find the dead context of a handler
 * that has returned. The C library keeps a thread's own data at the end of its stack. */
static void search_for_contexts(struct stack_walk *walk, uint64_t sp, uint64_t thread_pointer)
{
    uint64_t bytes =
        thread_pointer - sp < SEARCH_LIMIT_BYTES ? thread_pointer - sp : SEARCH_LIMIT_BYTES;
    uint64_t word;
    for (uint64_t context = sp - sp % 16;
         context < sp + bytes && read_word(walk, register_in(context, REG_CSGSFS), &word);
         context += 16)
        if (is_signal_context(walk, context))
            note_interruption(walk, context);
}

static bool step_over_signal(struct stack_walk *walk, struct attach_frame *frame, uint64_t *fp)
{
    uint64_t context = frame->sp;
    note_interruption(walk, context);
    frame->is_interrupted = true;
    return read_word(walk, register_in(context, REG_RBP), fp) &&
           read_word(walk, register_in(context, REG_RSP), &frame->sp) &&
           read_word(walk, register_in(context, REG_RIP), &frame->pc);
}

/* The frame changes only on success. */
static bool step(struct stack_walk *walk, struct frame_rule rule, struct attach_frame *frame,
                 uint64_t *fp)
{
    uint64_t end = (rule.base == FRAME_BASE_SP ? frame->sp : *fp) + (uint64_t)rule.offset, pc;
    bool is_read = rule.base != FRAME_BASE_UNKNOWN;
    if (rule.base == FRAME_BASE_THROUGH_FP)
        is_read = read_word(walk, end, &end) && read_word(walk, *fp, fp);
    else if (is_read && rule.saved_fp_offset)
        is_read = read_word(walk, end + (uint64_t)rule.saved_fp_offset, fp);
    if (!is_read || end <= frame->sp ||
        !read_word(walk, end + (uint64_t)rule.saved_return_offset, &pc))
        return false;
    *frame = (struct attach_frame){pc, end, false};
    return true;
}

/* The rule of a PLT is an expression, which eh_frame_rule does not work out. */
static struct frame_rule rule_of_plt(uint64_t pc)
{
    return (struct frame_rule){.base = FRAME_BASE_SP,
                               .offset = pc % PLT_SLOT_BYTES < PLT_PUSH_END ? 8 : 16,
                               .saved_return_offset = -8};
}

void stack_walk_run(struct stack_walk *walk, const struct user_regs_struct *registers)
{
    enum { SIGNAL_RETURN_STEP_BYTES = 7, SAVED_PC_AT = 24 };
    walk->frames.bytes = walk->interruptions.bytes = walk->page_address = 0;
    struct attach_frame frame = {registers->rip, registers->rsp, true};
    uint64_t fp = registers->rbp;
    for (bool goes_on = true; goes_on;) {
        buffer_put(&walk->frames, &frame, sizeof frame);
        const struct cached_rule *found = stack_walk_rule(walk, &frame);
        struct frame_rule rule = found->rule;
        if (rule.is_outermost || walk->frames.failed)
            return;
        bool is_plain = rule.base == FRAME_BASE_SP || rule.base == FRAME_BASE_FP;
        if (!is_plain && is_signal_context(walk, frame.sp) &&
            (is_signal_return(walk, frame.pc) ||
             is_signal_return(walk, frame.pc - SIGNAL_RETURN_STEP_BYTES))) {
            goes_on = step_over_signal(walk, &frame, &fp);
            continue;
        }
        if (found->function && found->function == walk->remote->finish_transfer &&
            rule.offset == ATTACH_TRANSFER_FRAME_BYTES)
            buffer_put(&walk->interruptions, &(uint64_t){frame.sp + SAVED_PC_AT}, sizeof(uint64_t));
        if (found->function && rule.base == FRAME_BASE_UNKNOWN && frame.is_interrupted)
            rule = rule_of_plt(frame.pc);
        goes_on = step(walk, rule, &frame, &fp);
    }
    search_for_contexts(walk, frame.sp, registers->fs_base);
}

void stack_walk_skip_diversions(struct stack_walk *walk)
{
    const struct remote *remote = walk->remote;
    const struct remote_module *runtime = remote_module_at(remote, remote->wait_in_original);
    struct attach_frame *frames = (void *)walk->frames.data;
    size_t kept = 0;
    bool is_skipping = false;
    for (size_t i = 0; i < walked_frame_count(walk); i++) {
        is_skipping = runtime && !frames[i].is_interrupted &&
                      remote_module_at(remote, frames[i].pc) == runtime &&
                      (is_skipping ||
                       stack_walk_rule(walk, &frames[i])->function == remote->wait_in_original);
        if (!is_skipping)
            frames[kept++] = frames[i];
    }
    walk->frames.bytes = kept * sizeof *frames;
}

void stack_walk_deinit(struct stack_walk *walk)
{
    buffer_deinit(&walk->frames);
    buffer_deinit(&walk->interruptions);
}
