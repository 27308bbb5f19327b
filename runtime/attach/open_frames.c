#include "runtime/attach/open_frames.h"

#include "core/format/encoder/fused_calls.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/state/policy.h"
#include "runtime/writer/pausing.h"

/* A patched hook passes for one that the function calls in its first instruction. */
enum { HOOK_SITE_OFFSET = 5 };

/* Takes frames from the innermost outward. It only counts them if `depth` is 0. */
struct collector {
    struct live_frame *frames;
    uint32_t depth, count;
};

static void collect(struct collector *collector, uint64_t function,
                    const struct machine_frame *caller)
{
    if (!function || policy_of(function) == POLICY_DROPPED ||
        collector->count == LIMIT_STACK_FRAMES)
        return;
    struct hook_call call = {function, caller->pc, function + HOOK_SITE_OFFSET, caller->sp - 8,
                             .is_bare = true};
    if (++collector->count <= collector->depth)
        frame_fill(&collector->frames[collector->depth + 1 - collector->count], &call, 0);
}

/* A function that stands at its first instruction has yet to pass its hook. */
static void collect_step(struct collector *collector, const struct machine_frame *frame,
                         const struct machine_frame *caller)
{
    if (!caller->interrupted) {
        uint64_t function = hooked_modules_function_at(frame->pc - !frame->interrupted);
        collect(collector, function == frame->pc ? 0 : function, caller);
        collect(collector, hooked_modules_import_before(caller->pc), caller);
    } else if (collector->count && collector->count <= collector->depth) {
        collector->frames[collector->depth + 1 - collector->count].flags |= FRAME_SIGNAL;
    }
}

/* The walk begins at the caller, since an exit's hook is not told its function. */
uint32_t open_frames_walk(const struct hook_call *call, struct live_frame *frames, uint32_t depth)
{
    struct collector collector = {frames, depth, 0};
    struct machine_frame caller = {.pc = call->call_site, .sp = call->sp + 8, .fp = call->fp};
    while (call->is_patched) {
        if (caller.interrupted)
            trampolines_leave(&caller.pc, &caller.sp);
        struct machine_frame frame = caller;
        if (unwind_step(&caller) > UNWIND_SIGNAL)
            break;
        collect_step(&collector, &frame, &caller);
    }
    return collector.count;
}

static uint32_t collect_all(struct collector collector, const struct machine_frame *machine_frames,
                            size_t count)
{
    for (size_t i = 1; i < count; i++)
        collect_step(&collector, &machine_frames[i - 1], &machine_frames[i]);
    return collector.count;
}

bool open_frames_record(struct writer *writer, uint64_t os_id,
                        const struct machine_frame *machine_frames, size_t count)
{
    uint32_t depth = collect_all((struct collector){0}, machine_frames, count);
    if (!depth || !writer_is_open(writer))
        return true;
    if (!threads_try_lock())
        return false;
    struct thread *thread = thread_prepare(os_id);
    while (thread && thread->stack.capacity <= depth + FUSED_OPENINGS)
        thread = thread_stack_grow(thread) ? thread : NULL;
    if (thread) {
        struct live_frame *frames = thread->stack.frames;
        collect_all((struct collector){frames, depth, 0}, machine_frames, count);
        thread->stack.identity.signal_depth = frames_lowest_handler(frames, depth);
        thread->live->state = (uint64_t)depth * FRAME_BYTES;
        pausing_adopt_thread(writer, thread);
    }
    threads_unlock();
    return true;
}
