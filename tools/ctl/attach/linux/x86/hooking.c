#include "tools/ctl/attach/linux/x86/hooking.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>

#include "tools/ctl/attach/linux/obstacles.h"
#include "tools/ctl/attach/linux/x86/held_threads.h"
#include "tools/ctl/attach/linux/x86/parked_fibers.h"
#include "tools/ctl/attach/linux/x86/patches.h"
#include "tools/ctl/attach/linux/x86/safety_net.h"
#include "tools/ctl/attach/linux/x86/stack_walk.h"
#include "tools/ctl/process/waiting.h"

enum { LINGERING_MS = 2000, PAUSE_US = 200, MOST_LOCALS_BYTES = 4096 };

/* A word in the process that holds the pc at which a signal has interrupted a thread. */
struct interruption {
    uint64_t address;
    size_t thread; /* its index among the held ones */
    uint64_t pc;   /* once the thread has been moved */
};

struct hooking {
    struct remote *remote;
    struct held_threads held;
    struct patches patches;
    struct buffer interruptions;
    struct parked_fibers parked;
    struct buffer stacks;     /* for hooking_begin: an attach_stack for each thread */
    struct buffer is_inside;  /* for hooking_end: a bool for each, about its return addresses */
    struct buffer runs_fiber; /* another: whether it seems to stand in a fiber */
    struct stack_walk walk;
};

static size_t held_count(const struct hooking *hooking)
{
    return hooking->held.threads.bytes / sizeof(struct held_thread);
}

static bool is_ours(const struct hooking *hooking, uint64_t pc)
{
    const struct remote *remote = hooking->remote;
    const struct remote_module *module = remote_module_at(remote, pc);
    return module ? module == remote_module_at(remote, remote->finish_transfer)
                  : patches_hold_trampoline(&hooking->patches, pc);
}

/* finish_transfer uses none of the runtime's state. */
static bool is_inside(struct hooking *hooking, const struct attach_frame *frame)
{
    return is_ours(hooking, frame->pc) &&
           stack_walk_rule(&hooking->walk, frame)->function != hooking->remote->finish_transfer;
}

/* A walk also ends early in a trampoline, and in code that was generated. */
static bool ends_in_fiber(struct hooking *hooking)
{
    size_t count = walked_frame_count(&hooking->walk);
    const struct attach_frame *last = count ? &walked_frames(&hooking->walk)[count - 1] : NULL;
    return last && remote_module_at(hooking->remote, last->pc) && !is_ours(hooking, last->pc) &&
           !stack_walk_rule(&hooking->walk, last)->rule.is_outermost;
}

static void examine(void *context, const struct held_thread *thread)
{
    struct hooking *hooking = context;
    struct stack_walk *walk = &hooking->walk;
    if (!thread) {
        hooking->interruptions.bytes = hooking->stacks.bytes = hooking->is_inside.bytes =
            hooking->runs_fiber.bytes = 0;
        return;
    }
    walk->frames.bytes = walk->interruptions.bytes = 0;
    /* The kernel's own threads, as those of io_uring, have no stack. */
    if (thread->registers.rsp)
        stack_walk_run(walk, &thread->registers);
    stack_walk_skip_diversions(walk);
    for (size_t i = 0; i < walk->interruptions.bytes / sizeof(uint64_t); i++) {
        struct interruption found = {((const uint64_t *)walk->interruptions.data)[i],
                                     .thread = held_count(hooking) - 1};
        buffer_put(&hooking->interruptions, &found, sizeof found);
    }
    bool has_our_frame = false;
    for (size_t i = 0; i < walked_frame_count(walk); i++)
        has_our_frame |=
            !walked_frames(walk)[i].is_interrupted && is_inside(hooking, &walked_frames(walk)[i]);
    buffer_put(&hooking->is_inside, &has_our_frame, sizeof has_our_frame);
    buffer_put(&hooking->runs_fiber, &(bool){ends_in_fiber(hooking)}, sizeof(bool));
    struct attach_stack stack = {(uint64_t)thread->stop.id, walked_frame_count(walk)};
    buffer_put(&hooking->stacks, &stack, sizeof stack);
    buffer_put(&hooking->stacks, walk->frames.data, walk->frames.bytes);
}

static struct hooking *hooking_create(struct remote *remote, const struct attach_block *block)
{
    struct hooking *hooking = calloc(1, sizeof *hooking);
    if (!hooking) {
        remote_fail(remote, "cannot be examined: out of memory");
        return NULL;
    }
    hooking->remote = hooking->patches.remote = remote;
    hooking->walk.remote = remote;
    hooking->held = (struct held_threads){remote, examine, .context = hooking};
    /* The writer of a program that was built with hooks may be changing its code. */
    hooking->held.spared = block->is_planted ? remote->writer : 0;
    remote_copy_tables(remote);
    return hooking;
}

static void hooking_destroy(struct hooking *hooking)
{
    patches_deinit(&hooking->patches);
    stack_walk_deinit(&hooking->walk);
    buffer_deinit(&hooking->interruptions);
    buffer_deinit(&hooking->parked.pcs);
    buffer_deinit(&hooking->stacks);
    buffer_deinit(&hooking->is_inside);
    buffer_deinit(&hooking->runs_fiber);
    free(hooking);
}

static bool has_memory(const struct hooking *hooking)
{
    return !(hooking->interruptions.failed || hooking->stacks.failed || hooking->is_inside.failed ||
             hooking->runs_fiber.failed || hooking->parked.pcs.failed ||
             hooking->walk.frames.failed || hooking->walk.interruptions.failed) ||
           remote_fail(hooking->remote, "cannot be examined: out of memory");
}

/* A frame on a thread's stack is a fiber's only if the thread itself will not return to it, and if
 * it lies in the part that is in use. That part is unknown while the thread runs a fiber. A
 * thread's stack may count as apart, if the kernel has joined it with the mapping above. */
static bool may_be_fiber(const struct hooking *hooking, const struct parked_pc *parked)
{
    const struct interruption *found = (const void *)hooking->interruptions.data;
    for (size_t i = 0; i < hooking->interruptions.bytes / sizeof *found; i++)
        if (found[i].address == parked->address)
            return false;
    const bool *runs_fiber = (const bool *)hooking->runs_fiber.data;
    uint64_t bytes = parked->end - parked->start;
    FOR_EACH_HELD (thread, &hooking->held) {
        uint64_t sp = thread->registers.rsp;
        if (thread->stop.id == hooking->remote->pid
                ? parked->place == ON_FIRST_THREAD
                : thread->registers.fs_base - parked->start < bytes)
            return *runs_fiber || (parked->address >= sp && sp >= parked->start);
        runs_fiber++;
    }
    return parked->place == APART;
}

/* A frame from which a fiber has gone on long ago looks the same, until its memory is used again.
 */
static bool has_fiber_inside(const struct hooking *hooking)
{
    FOR_EACH_PARKED (parked, &hooking->parked) {
        uint64_t pc = 0;
        remote_read(hooking->remote, parked->address, &pc, sizeof pc);
        if (is_ours(hooking, pc) && may_be_fiber(hooking, parked))
            return true;
    }
    return false;
}

static bool take_all(struct hooking *hooking, const struct attach_block *block)
{
    if (!patches_read(&hooking->patches, block->module_list))
        return false;
    parked_fibers_find(hooking->remote, &hooking->parked);
    if (block->is_planted)
        patches_prepare_program(&hooking->patches);
    if (!held_threads_take_all(&hooking->held))
        return false;
    parked_fibers_find_again(hooking->remote, &hooking->parked);
    if (has_memory(hooking))
        return true;
    held_threads_let_go(&hooking->held);
    return false;
}

typedef uint64_t placer(const struct patches *, uint64_t pc);

/* Returns the new pc. */
static uint64_t move_saved(const struct hooking *hooking, placer *place, uint64_t address)
{
    uint64_t before = 0;
    remote_read(hooking->remote, address, &before, sizeof before);
    uint64_t pc = place(&hooking->patches, before);
    if (pc != before)
        remote_write(hooking->remote, address, &pc, sizeof pc);
    return pc;
}

/* Each new place is right for the code as it is now, so the process runs on if this tool ends
 * halfway. A thread at a system call may run that again. */
static void move_threads(struct hooking *hooking, placer *place)
{
    FOR_EACH_HELD (thread, &hooking->held) {
        struct user_regs_struct *registers = &thread->registers;
        uint64_t back = is_in_system_call(registers) ? SYSTEM_CALL_BYTES : 0;
        uint64_t pc = place(&hooking->patches, registers->rip - back) + back;
        if (pc != registers->rip) {
            safety_net_remove(thread);
            registers->rip = pc;
            ptrace(PTRACE_SETREGS, thread->stop.id, 0, registers);
        }
    }
    struct interruption *found = (void *)hooking->interruptions.data;
    for (size_t i = 0; i < hooking->interruptions.bytes / sizeof *found; i++)
        found[i].pc = move_saved(hooking, place, found[i].address);
}

/* A function's start is right with hooks and without. It is also the one place that a pointer in a
 * dead frame's memory may lead to, and that must stay as it is. */
static void move_fibers(struct hooking *hooking, placer *place)
{
    FOR_EACH_PARKED (parked, &hooking->parked) {
        uint64_t pc = 0;
        remote_read(hooking->remote, parked->address, &pc, sizeof pc);
        if (stack_walk_rule(&hooking->walk, &(struct attach_frame){pc, 0, true})->function != pc)
            move_saved(hooking, place, parked->address);
    }
}

static bool note_hooks(const struct remote *remote, uint64_t is_hooked)
{
    return remote_write(remote, BLOCK_FIELD(remote, is_hooked), &is_hooked, sizeof is_hooked) ||
           obstacles_explain(&remote->job->target, ESRCH);
}

static bool change_code(struct hooking *hooking, placer *place)
{
    move_threads(hooking, place);
    move_fibers(hooking, place);
    FOR_EACH_HELD (thread, &hooking->held)
        safety_net_spread(hooking->remote, thread);
    return patches_write(&hooking->patches) &&
           note_hooks(hooking->remote, !hooking->patches.is_undoing);
}

/* A process in another pid namespace knows its threads by other ids. */
static void translate_ids(struct buffer *stacks)
{
    for (size_t at = 0; at < stacks->bytes;) {
        struct attach_stack *stack = (void *)(stacks->data + at);
        struct proc_status status;
        if (proc_read_status((pid_t)stack->os_id, &status))
            stack->os_id = (uint64_t)status.own_id;
        at += sizeof *stack + stack->frame_count * sizeof *stack->frames;
    }
}

static bool hand_over_stacks(struct remote *remote, struct buffer *stacks,
                             struct attach_block *block)
{
    if (remote->status.is_nested)
        translate_ids(stacks);
    if (!orders_give(remote, ORDER_MAKE_ROOM, stacks->bytes, block))
        return false;
    if (!block->result || !remote_write(remote, block->result, stacks->data, stacks->bytes))
        return remote_fail(remote, "has no memory left");
    return orders_give(remote, ORDER_RECORD_STACKS, stacks->bytes, block);
}

bool hooking_begin(struct remote *remote, struct attach_block *block)
{
    struct hooking *hooking = hooking_create(remote, block);
    if (!hooking)
        return false;
    bool is_done = take_all(hooking, block);
    if (is_done) {
        remote->job->hooked_functions = patches_prepare(&hooking->patches);
        is_done = change_code(hooking, patches_place_with_hooks);
        held_threads_let_go(&hooking->held);
    }
    is_done = is_done && hand_over_stacks(remote, &hooking->stacks, block);
    hooking_destroy(hooking);
    return is_done;
}

/* A thread that the C library did not make may have anything in its thread pointer. */
static void forget_runtime(const struct remote *remote, const struct attach_block *block,
                           struct held_thread *thread)
{
    static const uint8_t zeroes[MOST_LOCALS_BYTES];
    uint64_t pointer = thread->registers.fs_base, own = 0, mask;
    bool was_admitted = false;
    if (!thread->registers.rsp || !remote_read(remote, pointer, &own, sizeof own) ||
        own != pointer || block->locals_bytes > sizeof zeroes)
        return;
    remote_read(remote, pointer + (uint64_t)block->admitted_offset, &was_admitted, 1);
    if (was_admitted)
        safety_net_remove(thread);
    if (was_admitted && ptrace(PTRACE_GETSIGMASK, thread->stop.id, sizeof mask, &mask) == 0)
        ptrace(PTRACE_SETSIGMASK, thread->stop.id, sizeof mask,
               &(uint64_t){mask | UINT64_C(1) << (SIGBUS - 1)});
    remote_write(remote, pointer + (uint64_t)block->locals_offset, zeroes, block->locals_bytes);
}

/* Lets the threads go, and lists those that are still in the runtime. */
static void dismiss_threads(struct hooking *hooking, const struct attach_block *block,
                            struct buffer *lingering)
{
    move_threads(hooking, patches_place_without_hooks);
    bool *is_in_ours = (bool *)hooking->is_inside.data;
    const struct interruption *found = (const void *)hooking->interruptions.data;
    for (size_t i = 0; i < hooking->interruptions.bytes / sizeof *found; i++)
        is_in_ours[found[i].thread] |=
            is_inside(hooking, &(struct attach_frame){found[i].pc, 0, true});
    FOR_EACH_HELD (thread, &hooking->held) {
        if (*is_in_ours++ ||
            is_inside(hooking, &(struct attach_frame){thread->registers.rip, 0, true}))
            buffer_put(lingering, &thread->stop.id, sizeof thread->stop.id);
        else
            forget_runtime(hooking->remote, block, thread);
    }
    held_threads_let_go(&hooking->held);
    examine(hooking, NULL);
}

static pid_t withdraw(struct hooking *hooking, const struct attach_block *block)
{
    struct buffer ids = {0};
    remote_write(hooking->remote, block->phase_address, &block->withdrawn_phase, sizeof(uint32_t));
    move_fibers(hooking, patches_place_without_hooks);
    if (has_fiber_inside(hooking))
        return hooking->remote->task;
    dismiss_threads(hooking, block, &ids);
    for (uint64_t end_ns = now_ns() + LINGERING_MS * NS_PER_MS; ids.bytes && now_ns() < end_ns;) {
        sleep_until(now_ns() + PAUSE_US * UINT64_C(1000));
        if (!held_threads_take(&hooking->held, &ids) || !has_memory(hooking))
            break;
        dismiss_threads(hooking, block, &ids);
    }
    held_threads_let_go(&hooking->held);
    pid_t lingering = ids.bytes ? ids_in(&ids)[0] : ids.failed;
    buffer_deinit(&ids);
    return lingering;
}

bool hooking_end(struct remote *remote, const struct attach_block *block, pid_t *lingering)
{
    *lingering = 0;
    struct hooking *hooking = hooking_create(remote, block);
    if (!hooking)
        return false;
    hooking->patches.is_undoing = true;
    bool is_done = take_all(hooking, block);
    if (is_done) {
        patches_prepare(&hooking->patches);
        is_done = change_code(hooking, patches_place_without_hooks);
    }
    if (is_done && block->is_planted)
        *lingering = withdraw(hooking, block);
    held_threads_let_go(&hooking->held);
    hooking_destroy(hooking);
    return is_done;
}
