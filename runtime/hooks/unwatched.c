#include "runtime/hooks/unwatched.h"

#include "core/base/path.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"
#include "runtime/writer/writer.h"

enum { NOTABLE_NS = 1000000 };

struct marking {
    const struct live_frame *top;
    uint64_t flag;
};

static void mark_function(struct writer *writer, const struct live_frame *frame, uint64_t flag)
{
    naming_mark(&writer->naming, frame->function,
                flag | (flag == FUNCTION_ENDED_AT_JUMP ? FUNCTION_END_UNSEEN : 0));
    policy_set(unwatched_key(frame, flag), POLICY_TIMED);
}

static void mark_on_writer(struct writer *writer, void *argument)
{
    const struct marking *marking = argument;
    const struct live_frame *top = marking->top;
    mark_function(writer, top, marking->flag);
    for (const struct live_frame *frame = top - 1;
         frame_has_jumped(frame, frame_stored_sp(top), top->call_site); frame--)
        mark_function(writer, frame, FUNCTION_JUMPED_TO_UNSEEN);
}

static bool mark_top(struct recording *recording, uint64_t flag)
{
    const struct live_frame *top = &recording_frames()[live_depth(recording->state)];
    if (unwatched_is_marked(top, flag))
        return true;
    if (!recording_block(recording))
        return false;
    mailbox_call((struct request){mark_on_writer, &(struct marking){top, flag}, false});
    recording->owes_stamp = true;
    return true;
}

/* Nothing but the end of the thread or the process follows the return of such a function. The
 * system has two frames below a thread's function, and below main one more of the same library. */
static bool is_first_on_thread(const struct hook_call *call)
{
    struct machine_frame frame = {.pc = call->call_site, .sp = call->sp + 8, .fp = call->fp};
    if (unwind_step(&frame) != UNWIND_CALLER)
        return false;
    bool is_same_library = modules_find(frame.pc) == modules_find(call->call_site);
    enum unwind_result result = unwind_step(&frame);
    return result == UNWIND_OUTERMOST ||
           (is_same_library && result == UNWIND_CALLER && unwind_step(&frame) == UNWIND_OUTERMOST);
}

bool unwatched_mark(struct recording *recording, const struct hook_call *call)
{
    recording->owes_stamp = true;
    return !live_depth(recording->state) || is_first_on_thread(call) ||
           mark_top(recording, FUNCTION_END_UNSEEN);
}

/* A caller that has gone on to another call has overwritten the return address. The C library does
 * next to nothing after it has called back, be that main, a thread's function or a comparison.
 * Nor does the Java agent, which calls through libffi inside a zone, and ends that zone at once. */
static bool has_had_the_time(const struct live_frame *frame)
{
    uint64_t word = 0;
    if (unwind_read(frame_stored_sp(frame), &word) && word == frame->call_site)
        return true;
    const struct module *caller = modules_find(frame->call_site);
    struct span name = caller ? path_base(buffer_span(&caller->path)) : (struct span){0};
    const struct live_frame *parent = frame - 1;
    while (parent->flags & FRAME_JUMPED)
        parent--;
    return span_starts_with(name, "libc.so") ||
           (span_starts_with(name, "libffi.so") && parent->flags & FRAME_ZONE);
}

static bool tell_once(struct recording *recording, const struct live_frame *frame)
{
    static _Atomic bool has_told;
    const struct module *caller = modules_find(frame->call_site);
    if (has_told || recording->ticks - recording->last_ticks < clock_ticks_of_ns(NOTABLE_NS))
        return true;
    if (!recording_block(recording))
        return false;
    has_told = true;
    message_post(TO_TRACE,
                 "no hook saw a call return to %s+0x%zx, so some of its time may be its caller's%s",
                 caller ? path_base_name((const char *)caller->path.data) : "",
                 frame->call_site - (caller ? caller->bias : 0),
                 caller && !caller->hooked_functions ? "; --module would hook that code too" : "");
    return true;
}

bool unwatched_settle(struct recording *recording)
{
    const struct live_frame *frame = &recording_frames()[live_depth(recording->state)];
    const struct live_frame top = *frame;
    if (!(top.flags & FRAME_UNWATCHED) || has_had_the_time(frame))
        return true;
    if (!this_thread.is_detached &&
        !(tell_once(recording, &top) && mark_top(recording, FUNCTION_ENDED_AT_JUMP)))
        return false;
    do {
        if (!recording_put(recording, slot_untimed(SLOT_CALL, SLOT_EXIT), -1))
            return false;
    } while (frame_has_jumped(&recording_frames()[live_depth(recording->state)],
                              frame_stored_sp(&top), top.call_site));
    return true;
}

bool unwatched_tell_of_generated_code(struct recording *recording, const struct hook_call *call)
{
    static _Atomic bool has_told;
    (void)call;
    if (!recording_block(recording) || !mark_top(recording, FUNCTION_ENDED_AT_JUMP))
        return false;
    if (!atomic_exchange(&has_told, true))
        message_post(TO_TRACE,
                     "a function that generated code called has ended with a jump to code "
                     "without hooks, whose time is in no row; in a JVM, load the agent");
    return true;
}
