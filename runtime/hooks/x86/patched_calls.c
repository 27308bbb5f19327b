#include "runtime/hooks/x86/patched_calls.h"

#include "core/base/cursor.h"
#include "runtime/hooks/fast_paths.h"
#include "runtime/hooks/unwatched.h"
#include "runtime/platform/trampolines.h"
#include "runtime/platform/x86/bare_call.h"
#include "runtime/state/modules.h"

/* Where a function's return address lies, and what it is. */
struct place {
    uint64_t sp, call_site;
};

ALWAYS_INLINE const uint64_t *program_sp(const uint64_t *pushed)
{
    return pushed + 1 + HOOK_PUSHED_BYTES / sizeof *pushed;
}

ALWAYS_INLINE struct place place_at(const uint64_t *sp)
{
    return (struct place){(uintptr_t)sp, *sp};
}

ALWAYS_INLINE uint64_t named_by(const uint64_t *pushed)
{
    return pushed[0] + pushed[1];
}

/* To the rest of the runtime, this is the hook of -mfentry at the start of the function. */
ALWAYS_INLINE struct hook_call call_of(uint64_t function, struct place place, uint64_t fp,
                                       bool is_exit)
{
    return (struct hook_call){
        function,           place.call_site, function + BARE_CALL_BYTES, place.sp, fp,
        .is_exit = is_exit, .is_bare = true, .is_patched = true};
}

ALWAYS_INLINE struct live_frame *top_if_at(struct place place)
{
    const struct hook_call call = call_of(0, place, 0, true);
    struct live_frame *top = lifecycle_has_frames() ? top_of(*this_thread.state) : NULL;
    return top && top_is_exiting(top, &call) ? top : NULL;
}

static HOOK void end_chain(struct place place, uint64_t fp);

/* On Windows, the system's clock may use any register. */
static void record_by_any_path(const struct hook_call *call)
{
    if (!pass_otherwise(call))
        slow_path_record(call);
}

/* A callback that is called again, as by qsort, has ended its last call. One that takes the place
 * of a library call, whose return has not been seen, is the target of that function's tail jump. */
static HOOK void record_otherwise(uint64_t function, struct place place, uint64_t fp, bool is_exit)
{
    this_thread.steps_in_c++;
    struct live_frame *top = is_exit ? NULL : top_if_at(place);
    if (UNLIKELY(top && top->flags & FRAME_UNWATCHED))
        end_chain(place, fp);
    else if (UNLIKELY(top) && trampolines_watch(function) && !trampolines_watch(top->function))
        ONCE(top->flags) |= FRAME_JUMPED;
    struct hook_call call = call_of(function, place, fp, is_exit);
    if (clock_reason_for_os && !is_idle())
        patched_slowly(record_by_any_path, &call);
    else if (!pass_otherwise(&call))
        patched_slowly(slow_path_record, &call);
}

ALWAYS_INLINE void record(uint64_t function, struct place place, uint64_t fp, bool is_exit)
{
    const struct hook_call call = call_of(function, place, fp, is_exit);
    if (!pass_plainly(&call))
        record_otherwise(function, place, fp, is_exit);
}

/* A function has no frame if it is dropped, or was entered before it had its hooks. */
ALWAYS_INLINE bool has_no_frame(struct place place, uint64_t fp)
{
    const struct hook_call call = call_of(0, place, fp, true);
    uint32_t flags;
    return lifecycle_has_frames() && top_is_parent(top_of(*this_thread.state), &call, &flags);
}

static void settle_frames(const struct hook_call *call)
{
    slow_path_run(slow_path_find_frame, call);
}

static HOOK struct live_frame *search_frame(struct place place, uint64_t fp)
{
    if (is_idle() || this_thread.is_measuring ||
        (this_thread.variant == VARIANT_ASLEEP && hook_mode_now() == HOOK_MODE_PATCH_OUT))
        return NULL;
    const struct hook_call call = call_of(0, place, fp, true);
    patched_slowly(settle_frames, &call);
    return top_if_at(place);
}

/* Returns the frame at this place, which is then on top, or NULL if there is none. */
ALWAYS_INLINE struct live_frame *find_frame(struct place place, uint64_t fp)
{
    struct live_frame *top = top_if_at(place);
    return LIKELY(top) || has_no_frame(place, fp) ? top : search_frame(place, fp);
}

static HOOK void end_chain(struct place place, uint64_t fp)
{
    for (uint32_t earlier = UINT32_MAX;
         top_if_at(place) && (uint32_t)*this_thread.state < earlier;) {
        earlier = (uint32_t)*this_thread.state;
        record(top_of(earlier)->function, place, fp, true);
    }
}

/* The frames that have jumped to this one end with it. */
ALWAYS_INLINE void end_frame(const struct live_frame *top, struct place place, uint64_t fp)
{
    if (UNLIKELY(frame_has_jumped(top - 1, place.sp, place.call_site)))
        end_chain(place, fp);
    else
        record(top->function, place, fp, true);
}

void patched_enter(const uint64_t *pushed, uint64_t fp)
{
    record(named_by(pushed), place_at(program_sp(pushed)), fp, false);
}

void patched_exit(const uint64_t *pushed, uint64_t fp)
{
    struct place place = place_at(program_sp(pushed));
    const struct live_frame *top = find_frame(place, fp);
    if (LIKELY(top))
        end_frame(top, place, fp);
}

static void tell_of_generated_code(const struct hook_call *call)
{
    slow_path_run(unwatched_tell_of_generated_code, call);
}

static void mark_unwatched(const struct hook_call *call)
{
    slow_path_run(unwatched_mark, call);
}

/* The slow path may move the frames. */
static HOOK void jump_unwatched(struct live_frame *top, struct place place, uint64_t fp)
{
    const struct hook_call call = call_of(0, place, fp, true);
    bool is_generated = !modules_find(place.call_site);
    if (!unwatched_is_marked(top, is_generated ? FUNCTION_ENDED_AT_JUMP : FUNCTION_END_UNSEEN)) {
        patched_slowly(is_generated ? tell_of_generated_code : mark_unwatched, &call);
        top = top_if_at(place);
    }
    if (top && is_generated)
        end_frame(top, place, fp);
    else if (top)
        ONCE(top->flags) |= FRAME_UNWATCHED;
}

/* The frame stays open. Its end is seen by the target's hooks or by one at the return address, or
 * else is left to unwatched.h. */
ALWAYS_INLINE void jump(struct place place, uint64_t fp, bool is_to_hooked)
{
    this_thread.steps_in_c++;
    struct live_frame *top = find_frame(place, fp);
    if (!top)
        return;
    if (!is_to_hooked && !trampolines_watch(place.call_site)) {
        jump_unwatched(top, place, fp);
        return;
    }
    int length = 1;
    while (length < MOST_IN_CHAIN && frame_has_jumped(top - length, place.sp, place.call_site))
        length++;
    if (length == MOST_IN_CHAIN)
        record(top->function, place, fp, true);
    else
        ONCE(top->flags) |= FRAME_JUMPED;
}

void patched_jump(const uint64_t *pushed, uint64_t fp)
{
    jump(place_at(program_sp(pushed)), fp,
         pushed[1] == JUMP_TO_HOOKED ||
             (pushed[1] != JUMP_TO_UNHOOKED && trampolines_watch(named_by(pushed))));
}

void patched_jump_to(const uint64_t *pushed, uint64_t fp)
{
    jump(place_at(program_sp(pushed)), fp, trampolines_watch(pushed[1]));
}

/* A branch may lead here too. After a real return, the return address is still below the stack. */
void patched_returned(const uint64_t *pushed, uint64_t fp)
{
    this_thread.steps_in_c++;
    const uint64_t *sp = program_sp(pushed) - 1;
    struct place place = {(uintptr_t)sp, named_by(pushed)};
    const struct live_frame *top =
        *sp == place.call_site ? find_frame(place, fp) : top_if_at(place);
    if (top)
        end_frame(top, place, fp);
}

void patched_returned_and_called(const uint64_t *pushed, uint64_t fp)
{
    struct place place = {(uintptr_t)program_sp(pushed), named_by(pushed)};
    const struct live_frame *top = find_frame(place, fp);
    if (top)
        end_frame(top, place, fp);
}

static uint64_t number_after(const uint64_t *pushed, size_t at)
{
    return (uint64_t)(int32_t)span_fixed((struct span){(void *)pushed[0], at + 4}, at, 4);
}

/* Two imports may hold the same address, and then the first to be checked counts. */
void patched_calling(const uint64_t *pushed, uint64_t fp)
{
    uint64_t import = pushed[0] + number_after(pushed, FIRST_NUMBER_AT);
    struct place place = {(uintptr_t)(program_sp(pushed) - 1),
                          pushed[0] + number_after(pushed, SECOND_NUMBER_AT)};
    if (*(const uint64_t *)import != pushed[1] || top_if_at(place))
        return;
    record(import, place, fp, false);
    if (!trampolines_watch(place.call_site))
        jump(place, fp, false);
}

void patched_entered_and_called(const uint64_t *pushed, uint64_t fp)
{
    const uint64_t *sp = program_sp(pushed) + number_after(pushed, FIRST_NUMBER_AT) / sizeof *sp;
    record(named_by(pushed), place_at(sp), number_after(pushed, SECOND_NUMBER_AT) ? sp[-1] : fp,
           false);
}
