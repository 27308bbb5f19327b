#include "tools/ctl/sampling/windows/watched_thread.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/arithmetic.h"
#include "core/code/x86_instruction.h"
#include "tools/ctl/process/windows/suspension.h"
#include "tools/ctl/sampling/windows/regions.h"
#include "tools/platform/clock.h"

/* A thread's copy grows when its stack proves deeper. Some languages keep stacks amid the heap,
 * where nothing else would limit the copy. */
enum { FIRST_COPY_BYTES = 64 << 10, MOST_DOUBLINGS = 8 };

/* Windows counts a thread's processor time in steps of this size. */
#define CPU_STEP_NS (16 * NS_PER_MS)

static bool is_waiting(enum thread_state state)
{
    return state == STATE_BLOCKED || state == STATE_WAITING;
}

static struct samples *samples_of(const struct watched_thread *thread)
{
    return thread->walker->code.samples;
}

static bool read_registers(const struct watched_thread *thread, struct stopped_thread *stopped)
{
    if (thread->walker->code.is_32) {
        WOW64_CONTEXT context = {.ContextFlags = WOW64_CONTEXT_CONTROL};
        bool is_read = Wow64GetThreadContext(thread->handle, &context);
        stopped->pc = context.Eip;
        stopped->registers[X86_RSP] = context.Esp;
        stopped->registers[X86_RBP] = context.Ebp;
        return is_read;
    }
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
    context.ContextFlags |= CONTEXT_INTEGER;
    bool is_read = GetThreadContext(thread->handle, &context);
    stopped->pc = context.Rip;
    memcpy(stopped->registers, (const char *)&context + offsetof(CONTEXT, Rax),
           sizeof stopped->registers);
    return is_read;
}

/* The pages of a stack that are in use form one region, which ends at its top. A function that has
 * not yet touched its frame may have its stack pointer in the guard pages below. */
static void find_stack(struct watched_thread *thread, uint64_t sp)
{
    thread->readable_start = thread->readable_end = 0;
    MEMORY_BASIC_INFORMATION region;
    for (const void *owner = NULL;
         region_query(&thread->walker->code, sp, &region) && region.State != MEM_FREE &&
         (!owner || region.AllocationBase == owner);
         owner = region.AllocationBase) {
        sp = (uintptr_t)region.BaseAddress + region.RegionSize;
        if (is_readable_region(&region)) {
            thread->readable_start = (uintptr_t)region.BaseAddress;
            thread->readable_end = sp;
            return;
        }
    }
}

/* Returns an empty span if the stack cannot be read. */
static struct span read_stack(const struct watched_thread *thread, struct buffer *room)
{
    uint64_t start = thread->copy_start, bytes = thread->copy_bytes;
    uint64_t untouched = start < thread->readable_start ? thread->readable_start - start : 0;
    uint8_t *copy = untouched < bytes ? buffer_reserve(room, bytes) : NULL;
    samples_of(thread)->failed |= room->failed;
    if (!copy || !ReadProcessMemory(thread->walker->code.process, (void *)(start + untouched),
                                    copy + untouched, bytes - untouched, NULL))
        return (struct span){0};
    memset(copy, 0, untouched);
    return (struct span){copy, bytes};
}

static void copy_stack(struct watched_thread *thread, struct stopped_thread *stopped,
                       struct buffer *room)
{
    uint64_t sp = stopped->registers[X86_RSP];
    uint64_t most_bytes = (uint64_t)FIRST_COPY_BYTES << thread->copy_doublings;
    if (sp < thread->readable_start || sp >= thread->readable_end)
        find_stack(thread, sp);
    uint64_t bytes = thread->readable_end ? thread->readable_end - sp : 0;
    stopped->has_top = bytes <= most_bytes;
    thread->copy_start = sp;
    thread->copy_bytes = stopped->has_top ? bytes : most_bytes;
    stopped->stack = read_stack(thread, room);
    if (!stopped->stack.bytes) {
        stopped->has_top = false;
        thread->readable_end = thread->copy_bytes = 0;
    }
}

/* Where the scheduler does not tell, a thread counts as waiting while it is in the kernel. */
static enum thread_state state_of(struct thread_activity activity, bool is_in_kernel,
                                  bool is_suspended)
{
    if (!activity.state)
        return is_in_kernel || is_suspended ? STATE_WAITING : STATE_RUNNING;
    if (activity.state != 'R')
        return STATE_BLOCKED;
    return activity.is_ready ? STATE_PREEMPTED : is_in_kernel ? STATE_IN_KERNEL : STATE_RUNNING;
}

/* The thread stands still only while its registers and stack are copied. Returns false if it is
 * ending. */
static bool take_sample(struct watched_thread *thread, struct thread_activity activity,
                        struct buffer *room)
{
    struct stack_walker *walker = thread->walker;
    struct stopped_thread stopped = {0};
    int suspensions;
    bool is_whole;
    for (;; thread->copy_doublings++) {
        suspensions = suspension_begin(thread->handle, thread->id);
        if (suspensions < 0)
            return false;
        bool is_read = read_registers(thread, &stopped);
        thread->looked_ns = now_ns();
        if (is_read)
            copy_stack(thread, &stopped, room);
        suspension_end(thread->handle);
        if (!is_read)
            return false;
        is_whole = stack_walker_walk(walker, &stopped);
        if (is_whole || !walker->lacked_stack || stopped.has_top || !stopped.stack.bytes ||
            thread->copy_doublings == MOST_DOUBLINGS)
            break;
    }
    thread->copy_hash = XXH3_64bits(stopped.stack.data, stopped.stack.bytes);
    thread->stack = samples_stack(samples_of(thread), (const void *)walker->frames.data,
                                  walker->frames.bytes / sizeof(uint32_t), is_whole);
    thread->state =
        state_of(activity, stack_walker_is_in_system_call(walker, stopped.pc), suspensions > 0);
    samples_thread(samples_of(thread), thread->index)->letter =
        (char)(suspensions                 ? 'T'
               : is_waiting(thread->state) ? 'S'
                                           : 'R');
    return true;
}

/* To wait elsewhere a thread must make a call, which overwrites a return address. So a waiting
 * thread whose stack has not changed is still in the same place. */
static bool is_in_same_wait(const struct watched_thread *thread, struct thread_activity activity,
                            struct buffer *room)
{
    if (!is_waiting(thread->state) || activity.state != thread->activity.state ||
        (!activity.state && activity.cpu_ns != thread->activity.cpu_ns))
        return false;
    if (activity.state && activity.switches == thread->activity.switches)
        return true;
    struct span stack = read_stack(thread, room);
    return stack.bytes && XXH3_64bits(stack.data, stack.bytes) == thread->copy_hash;
}

static void add_until(struct watched_thread *thread, uint64_t ns, uint32_t stack,
                      enum thread_state state)
{
    if (ns <= thread->added_ns)
        return;
    samples_add(samples_of(thread), thread->index,
                (struct stretch){ns - thread->added_ns, stack, state});
    thread->added_ns = ns;
}

/* Divides the time since the look `before` between what that look saw and what this one sees.
 *
 * An idle thread among thousands is seldom looked at. Its processor time then tells how long it has
 * run meanwhile, though not where, if it already waits again. */
static void add_gap(struct watched_thread *thread, const struct watched_thread *before,
                    bool has_moved)
{
    struct samples *samples = samples_of(thread);
    uint64_t now = thread->looked_ns,
             gap_ns = now > before->looked_ns ? now - before->looked_ns : 0;
    uint64_t cpu_ns = thread->activity.cpu_ns - before->activity.cpu_ns;
    bool is_long = is_waiting(before->state) && thread->looked_round > before->looked_round + 1 &&
                   gap_ns > CPU_STEP_NS + 2 * samples->period_ns;
    uint64_t new_ns = !is_long ? gap_ns / 2 : cpu_ns < gap_ns ? cpu_ns : gap_ns;
    /* Under Wine, which tells no state, looks are late for as long as the thread runs. */
    uint64_t wait_ns = samples->period_ns / 2;
    if (!thread->activity.state && !is_long && wait_ns < gap_ns / 2 &&
        is_waiting(before->state) != is_waiting(thread->state))
        new_ns = is_waiting(thread->state) ? wait_ns : gap_ns - wait_ns;
    if (!is_long && has_moved && is_waiting(before->state) != is_waiting(thread->state))
        samples->doubt_ns += (int64_t)less(gap_ns, 2 * samples->period_ns) / 2;
    bool is_unseen = is_long && cpu_ns && is_waiting(thread->state);
    if (has_moved || is_unseen)
        add_until(thread, now - new_ns, before->stack, before->state);
    if (is_unseen)
        add_until(thread, now, samples_stack(samples, NULL, 0, false), STATE_RUNNING);
}

enum look watched_thread_look(struct watched_thread *thread, uint64_t round_ns, struct buffer *room)
{
    if (!thread->handle)
        return LOOK_GONE;
    struct thread_activity activity = inspect_thread_activity(thread->handle);
    if (activity.state == 'Z') {
        watched_thread_end(thread);
        return LOOK_GONE;
    }
    struct watched_thread before = *thread;
    bool has_moved = !before.stack || !is_in_same_wait(thread, activity, room);
    bool has_switched = activity.switches != before.activity.switches;
    thread->looked_ns = now_ns();
    if (has_moved && !take_sample(thread, activity, room))
        return LOOK_MOVED;
    thread->activity = activity;
    thread->looked_round = thread->walker->code.round;
    uint64_t period_ns = samples_of(thread)->period_ns;
    thread->looked_ns += period_ns / 2 - (thread->looked_ns - round_ns) % period_ns;
    thread->is_disturbed = has_moved || (before.is_disturbed && !has_switched);
    if (!before.stack)
        return is_waiting(thread->state) ? LOOK_STILL : LOOK_MOVED;
    add_gap(thread, &before, has_moved);
    return has_moved || (has_switched && !before.is_disturbed) ? LOOK_MOVED : LOOK_STILL;
}

void watched_thread_settle(struct watched_thread *thread)
{
    if (!thread->handle)
        return;
    if (thread->stack)
        add_until(thread, now_ns(), thread->stack, thread->state);
    struct proc_stat stat;
    inspect_thread_name(thread->handle, &stat);
    struct seen_thread *seen = samples_thread(samples_of(thread), thread->index);
    snprintf(seen->name, sizeof seen->name, "%.*s", (int)sizeof seen->name - 1, stat.name);
}

void watched_thread_end(struct watched_thread *thread)
{
    if (!thread->handle)
        return;
    watched_thread_settle(thread);
    samples_thread(samples_of(thread), thread->index)->has_ended = true;
    CloseHandle(thread->handle);
    thread->handle = NULL;
}
