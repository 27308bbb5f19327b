#include "runtime/hooks/unwatched.h"

#include "core/base/path.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"

enum { NOTABLE_NS = 1000000 };

_Atomic bool unwatched_has_told_of_generated_code;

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
    if (!this_thread.is_detached && !tell_once(recording, &top))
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
    (void)call;
    if (!recording_block(recording))
        return false;
    if (!atomic_exchange(&unwatched_has_told_of_generated_code, true))
        message_post(TO_TRACE,
                     "a function that generated code called has ended with a jump to code "
                     "without hooks, whose time is in no row; in a JVM, load the agent");
    return true;
}
