/* The threads are suspended one at a time, after the hooks have been written. A thread that has not
 * called a hook since then is still in the same hooked calls, and any other has recorded its own.
 * unwind_step would ask the system for the tables, whose lock the suspended thread may hold. */
#include "runtime/attach/windows/stacks.h"

#include "core/code/x86_instruction.h"
#include "core/objects/pe/pe_unwind.h"
#include "runtime/attach/open_frames.h"
#include "runtime/attach/windows/errand.h"
#include "runtime/platform/trampolines.h"
#include "runtime/platform/windows/suspension.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"

enum { THREADS_IN_A_TURN = 256, FIRST_ROOM_FRAMES = 1024, TRAP_SP_AT = 24 };

struct walk {
    uint64_t pc, *registers;
    bool is_interrupted;
    struct os_range stack;
};

static bool read_stack(const struct walk *walk, uint64_t address, uint64_t *word)
{
    bool is_inside = address >= walk->stack.start && address <= walk->stack.end - sizeof *word;
    if (is_inside)
        *word = *(const uint64_t *)address;
    return is_inside;
}

static struct span module_bytes_at(void *pe, uint64_t address)
{
    return pe_bytes_at(pe, address - (uintptr_t)((const struct pe *)pe)->image.data);
}

static bool step(struct walk *walk)
{
    const struct module *module = modules_find(walk->pc);
    if (!module)
        return false;
    struct pe pe =
        pe_of((struct span){(const void *)module->start, module->end - module->start}, true);
    struct pe_function part;
    struct pe_frame_rule rule = {.base = X86_RSP};
    if (pe_find_function(&pe, walk->pc - module->start, &part)
            ? !pe_frame_rule((struct address_space){module_bytes_at, &pe}, module->start, part,
                             walk->pc, &rule)
            : !walk->is_interrupted)
        return false;
    uint64_t *sp = &walk->registers[X86_RSP], earlier_sp = *sp, base = walk->registers[rule.base];
    uint64_t return_at = base + (uint64_t)rule.return_at;
    for (unsigned i = 0; i < PE_REGISTERS; i++)
        if (rule.saved >> i & 1)
            read_stack(walk, base + (uint64_t)rule.saved_at[i], &walk->registers[i]);
    *sp = return_at + sizeof *sp;
    walk->is_interrupted = rule.is_trap;
    return read_stack(walk, return_at, &walk->pc) &&
           (!rule.is_trap || read_stack(walk, return_at + TRAP_SP_AT, sp)) && *sp > earlier_sp;
}

/* Returns how many frames there are, even if fewer fit. */
static size_t walk_thread(HANDLE thread, struct machine_frame *frames, size_t room)
{
    CONTEXT context;
    if (!suspension_look(thread, CONTEXT_FULL, &context))
        return 0;
    uint64_t registers[PE_REGISTERS];
    memcpy(registers, (char *)&context + offsetof(CONTEXT, Rax), sizeof registers);
    MEMORY_BASIC_INFORMATION pages;
    struct walk walk = {context.Rip, registers, true, {context.Rsp, 0}};
    size_t count = 0;
    if (VirtualQuery((const void *)context.Rsp, &pages, sizeof pages) &&
        os_is_readable(context.Rsp)) {
        walk.stack.end = (uintptr_t)pages.BaseAddress + pages.RegionSize;
        do {
            if (walk.is_interrupted)
                trampolines_leave(&walk.pc, &registers[X86_RSP]);
            if (count++ < room)
                frames[count - 1] = (struct machine_frame){
                    walk.pc, registers[X86_RSP], registers[X86_RBP], walk.is_interrupted, 0};
        } while (step(&walk));
    }
    ResumeThread(thread);
    return count;
}

struct round {
    struct suspension threads;
    size_t done, room;
    struct buffer frames;
};

static void record_some(struct writer *writer, void *argument)
{
    struct round *round = argument;
    for (int i = 0; i < THREADS_IN_A_TURN && round->done < suspension_count(&round->threads); i++) {
        HANDLE thread = suspension_thread(&round->threads, round->done)->handle;
        struct machine_frame *frames = buffer_reserve(&round->frames, round->room * sizeof *frames);
        if (!frames)
            return;
        size_t count = walk_thread(thread, frames, round->room);
        if (count > round->room)
            round->room = 2 * count;
        else if (!count || open_frames_record(writer, GetThreadId(thread), frames, count))
            round->done++;
        else
            return;
    }
}

void stacks_record_all(void)
{
    struct round round = {.room = FIRST_ROOM_FRAMES};
    bool is_listed = suspension_init(&round.threads);
    while (is_listed && !round.frames.failed && round.done < suspension_count(&round.threads)) {
        size_t done = round.done;
        errand_run(record_some, &round);
        /* A thread that has the lock of the records may be waiting for the mailbox. */
        if (round.done == done)
            os_sleep(NS_PER_MS);
    }
    if (!is_listed || round.frames.failed)
        message_post(TO_BOTH, "out of memory; waiting threads lack their stacks");
    threads_expect_prepared(false);
    suspension_deinit(&round.threads);
    buffer_deinit(&round.frames);
}
