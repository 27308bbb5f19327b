#include "runtime/hooks/thread_mode.h"

#include "runtime/hooks/fibers.h"
#include "runtime/hooks/lifecycle.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"
#include "runtime/state/texts.h"
#include "runtime/writer/pausing.h"

/* Besides one for each frame. */
enum { ATTACHING_SLOTS = 64 };

static _Atomic uint32_t missing_frames_text;

/* For a paused hook that a handler has interrupted. */
static void note_tops(void)
{
    uint32_t depth = live_depth(*local.state);
    local.attached_top = depth * FRAME_BYTES;
    while (depth && !(recording_frames()[depth].flags & FRAME_SIGNAL))
        depth--;
    local.handled_top = depth ? (depth - 1) * FRAME_BYTES : local.attached_top;
}

static void set_variant(enum variant variant)
{
    if (local.variant == VARIANT_KEEPING)
        note_tops();
    local.variant = variant;
    local.keeping_limit = variant == VARIANT_KEEPING ? local.top_limit : 0;
}

/* A hook that a handler has interrupted must find no room, and no epoch. */
static void become_detached(bool is_dropping)
{
    if (!local.is_detached)
        local.detach_ticks = clock_ticks();
    local.is_detached = true;
    local.thread->is_detached = true;
    local.is_dropping = is_dropping;
    local.slot_limit = live_cursor(*local.state);
    local.epoch_ticks = 0;
    set_variant(is_dropping || settings_have_policy() ? VARIANT_KEEPING_SELECTIVELY
                                                      : VARIANT_KEEPING);
}

void thread_mode_begin_thread(void)
{
    local.is_detached = true;
    become_detached(false);
    local.detach_ticks = hook_mode_now() == HOOK_MODE_RECORD ? 0 : clock_ticks();
    local.thread->live->armings = local.armings = tracing.armings;
    local.is_stale = settings_are_dormant() && hook_mode_knew_thread(os_thread_id());
    local.thread->live->labels = local.labels;
}

static bool suspend(struct recording *recording, bool is_dropping)
{
    if (!recording_put(recording, slot_untimed(SLOT_SUSPEND, live_depth(recording->state)), 0))
        return false;
    become_detached(is_dropping);
    return true;
}

bool thread_mode_leave(struct recording *recording)
{
    return local.variant == VARIANT_LATE || local.is_detached ||
           (recording_block(recording) && recording_mark(recording) && suspend(recording, false));
}

bool thread_mode_may_drop(void)
{
    return settings.backlog == BACKLOG_DROP && !local.thread->holds && !tracing.global_holds &&
           local.variant != VARIANT_LATE;
}

bool thread_mode_begin_gap(struct recording *recording)
{
    if (!recording_block(recording))
        return false;
    local.slot_limit = live_cursor(recording->state) + 1;
    return suspend(recording, true);
}

static bool may_end_gap(const struct recording *recording)
{
    uint32_t pending = live_cursor(recording->state) - local.thread->buffer.freed;
    uint32_t size = local.buffer_mask + 1;
    return !thread_mode_may_drop() ||
           (pending < size / 2 &&
            (pending + live_depth(recording->state) + ATTACHING_SLOTS < size ||
             ring_buffer_may_grow(local.thread)));
}

bool thread_mode_marks_missing(const struct live_frame *frame)
{
    return frame->function == (SLOT_ZONE_BIT | missing_frames_text);
}

/* For a detached thread. */
static bool empty_stack(struct recording *recording)
{
    return recording_put(recording, slot_untimed(SLOT_SWITCH, 0),
                         -(int64_t)live_depth(recording->state));
}

static bool forget_frames(struct recording *recording)
{
    if (!empty_stack(recording))
        return false;
    recording_frames()[0] = (struct live_frame){0};
    fibers_forget_stack();
    local.is_stale = false;
    local.thread->live->armings = local.armings = tracing.armings;
    if (!settings_are_dormant())
        return true;
    missing_frames_text = texts_add(FUNCTION_ZONE | FUNCTION_MISSING,
                                    span_of_text(MISSING_FRAMES_NAME), TEXTS_HARD_LIMIT);
    frame_fill_zone(&recording_frames()[1], SLOT_ZONE_BIT | missing_frames_text);
    return recording_put(recording, slot_untimed(SLOT_RESUME, 0), missing_frames_text != 0);
}

/* After a pause the frames come first, since they have stood as they are since recording started.
 * The time of a gap belongs to nobody. */
static bool attach(struct recording *recording)
{
    struct thread *thread = local.thread;
    bool ends_gap = local.is_dropping;
    bool is_plain = !clock_reason_for_os && !settings_have_policy();
    thread->is_detached = false;
    local.is_detached = local.is_dropping = false;
    set_variant(!is_plain ? VARIANT_SELECTIVE : local.fence_ticks ? VARIANT_FENCED : VARIANT_PLAIN);
    recording->owes_stamp = true;
    if (ends_gap && !(recording_close_gap(recording) && recording_mark(recording)))
        return false;
    uint64_t dropped = local.is_detached ? 0 : atomic_exchange(&thread->live->dropped_events, 0);
    bool is_done = !dropped || recording_put(recording, slot_untimed(SLOT_GAP, dropped), 0);
    counter_add(&thread->live->dropped_events, local.is_detached ? dropped : 0);
    is_done = is_done &&
              recording_put(recording, slot_untimed(SLOT_SWITCH, thread->stack.identity.id), 0) &&
              recording_put(recording, slot_untimed(SLOT_FENCE, local.fence_ticks), 0) &&
              recording_put(recording, slot_untimed(SLOT_LABELS, local.labels), 0);
    for (uint32_t depth = 1; is_done && !local.is_detached && depth <= live_depth(recording->state);
         depth++) {
        const struct live_frame *frame = &recording_frames()[depth];
        is_done = recording_put(recording, frame_resume_slot(frame), 0);
    }
    return is_done;
}

static bool is_settled(const struct recording *recording, enum hook_mode mode, bool is_stale)
{
    if (mode == HOOK_MODE_RECORD)
        return !is_stale && (!local.is_detached || (local.is_dropping && !may_end_gap(recording)));
    if (mode == HOOK_MODE_KEEP_STACKS)
        return local.is_detached && !local.is_dropping;
    return local.variant == VARIANT_ASLEEP;
}

/* A fiber that has moved to another thread has left a top frame that names nothing. */
static bool drop_taken_frames(struct recording *recording)
{
    return !local.thread->stack.was_taken || empty_stack(recording);
}

bool thread_mode_follow(struct recording *recording)
{
    enum hook_mode mode = local.thread->holds ? HOOK_MODE_RECORD : hook_mode_now();
    bool is_stale = local.is_stale || local.armings != tracing.armings;
    if (local.variant == VARIANT_LATE || is_settled(recording, mode, is_stale))
        return true;
    if (!recording_block(recording))
        return false;
    if (!local.is_detached &&
        !(is_stale ? suspend(recording, false)
                   : recording_close_gap(recording) && thread_mode_leave(recording)))
        return false;
    if (mode == HOOK_MODE_RECORD)
        return (!is_stale || forget_frames(recording)) && drop_taken_frames(recording) &&
               attach(recording);
    become_detached(false);
    if (mode != HOOK_MODE_KEEP_STACKS) {
        set_variant(VARIANT_ASLEEP);
        local.is_stale = true;
    }
    return true;
}

/* Runs on the writer. */
static void change_holds(void *step)
{
    if (*(const int *)step > 0 || tracing.global_holds)
        tracing.global_holds += (uint32_t) * (const int *)step;
    pausing_follow_holds();
}

static void tell_writer(int step)
{
    uint64_t signals = os_block_signals();
    mailbox_call((struct request){change_holds, &step, false});
    os_restore_signals(signals);
}

bool thread_mode_hold(bool all_threads)
{
    local.needs_record = true;
    bool has_record = lifecycle_prepare_thread(0) && recording_state == RECORDING_ON;
    local.needs_record = false;
    if (!has_record)
        return false;
    if (all_threads) {
        tell_writer(1);
    } else {
        local.thread->holds++;
        tracing.thread_holds++;
        tracing.was_held = true;
        if (tracing.is_patched_out)
            tell_writer(0);
    }
    if (local.is_detached || local.armings != tracing.armings)
        recording_between(NULL, 0);
    return true;
}

void thread_mode_release_thread(struct thread *thread)
{
    uint32_t holds = thread->holds;
    while (holds && !atomic_compare_exchange_weak(&thread->holds, &holds, holds - 1))
        continue;
    tracing.thread_holds -= holds != 0;
}

void thread_mode_release(bool all_threads)
{
    local.needs_record = all_threads;
    bool has_record = lifecycle_prepare_thread(0);
    local.needs_record = false;
    if (has_record && all_threads)
        tell_writer(-1);
    else if (has_record)
        thread_mode_release_thread(local.thread);
}
