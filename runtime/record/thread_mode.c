#include "runtime/record/thread_mode.h"

#include "runtime/record/gaps.h"
#include "runtime/state/beat.h"
#include "runtime/state/clock.h"
#include "runtime/state/settings.h"
#include "runtime/state/texts.h"
#include "runtime/state/this_process.h"
#include "runtime/threads/earlier_threads.h"

/* The slots that attaching takes, besides one for each frame. */
enum { ATTACHING_SLOTS = 64 };

static _Atomic uint32_t missing_frames_text;

/* A paused hook stores its depth without a condition. If a handler interrupts it and attaches the
 * thread, the hook needs these two offsets to tell whether its store came too late. */
static void note_tops(void)
{
    uint32_t depth = live_depth(*this_thread.state);
    this_thread.attached_top = depth * FRAME_BYTES;
    while (depth && !(recording_frames()[depth].flags & FRAME_SIGNAL))
        depth--;
    this_thread.handled_top = depth ? (depth - 1) * FRAME_BYTES : this_thread.attached_top;
}

static void set_variant(enum variant variant)
{
    if (this_thread.variant == VARIANT_STACK_ONLY)
        note_tops();
    this_thread.variant = variant;
    this_thread.stack_only_limit = variant == VARIANT_STACK_ONLY ? this_thread.top_limit : 0;
}

/* A hook that a handler has interrupted must fail when it goes on, so it is left no room and no
 * epoch. */
static void become_detached(bool is_dropping)
{
    if (!this_thread.is_detached)
        this_thread.detach_ticks = clock_ticks();
    this_thread.is_detached = true;
    this_thread.record->is_detached = true;
    this_thread.is_dropping = is_dropping;
    this_thread.slot_limit = live_cursor(*this_thread.state);
    this_thread.epoch_ticks = 0;
    set_variant(is_dropping || settings_drop_functions() ? VARIANT_STACK_ONLY_SELECTIVE
                                                         : VARIANT_STACK_ONLY);
}

void thread_mode_begin_thread(void)
{
    this_thread.beat = BEAT_UNSEEN;
    this_thread.restart = host_restart_word();
    this_thread.fenced_restart = NULL;
    this_thread.trial_fences = 0;
    this_thread.record->own.counting = (struct thread_counting){.beat = beat_now()};
    this_thread.is_detached = true;
    become_detached(false);
    this_thread.detach_ticks = hook_mode_now() == HOOK_MODE_RECORD ? 0 : clock_ticks();
    /* A record that has frames was prepared, and its time has run since then. */
    if (live_depth(*this_thread.state) && hook_mode_now() == HOOK_MODE_RECORD)
        this_thread.detach_ticks = this_thread.record->cpu_read_ticks;
    this_thread.record->live->armings = this_thread.armings = tracing.armings;
    this_thread.is_stale = settings_are_dormant() && earlier_threads_include(os_thread_id());
    this_thread.record->live->labels = this_thread.labels;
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
    return this_thread.variant == VARIANT_AFTER_EXIT || this_thread.is_detached ||
           (recording_block(recording) && recording_mark(recording) && suspend(recording, false));
}

bool thread_mode_may_drop(void)
{
    return settings.backlog == BACKLOG_DROP && !this_thread.record->holds &&
           !this_process.global_holds && this_thread.variant != VARIANT_AFTER_EXIT;
}

bool thread_mode_begin_dropping(struct recording *recording)
{
    if (!recording_block(recording))
        return false;
    this_thread.slot_limit = live_cursor(recording->state) + 1;
    return suspend(recording, true);
}

static bool may_stop_dropping(const struct recording *recording)
{
    uint32_t pending = live_cursor(recording->state) - this_thread.record->buffer.freed;
    uint32_t size = this_thread.buffer_mask + 1;
    return !thread_mode_may_drop() ||
           (pending < size / 2 &&
            (pending + live_depth(recording->state) + ATTACHING_SLOTS < size ||
             ring_buffer_may_grow(this_thread.record)));
}

bool frame_stands_for_missing(const struct live_frame *frame)
{
    return frame->function == (SLOT_ZONE_BIT | missing_frames_text);
}

/* Removes all frames of a detached thread, which stores no slots for that. */
static bool empty_stack(struct recording *recording)
{
    return recording_put(recording, slot_untimed(SLOT_SWITCH, 0),
                         -(int64_t)live_depth(recording->state));
}

/* Throws away frames that are out of date. In a dormant process, one frame takes their place and
 * says that callers are missing. */
static bool forget_frames(struct recording *recording)
{
    if (!empty_stack(recording))
        return false;
    recording_frames()[0] = (struct live_frame){0};
    thread_stack_forget_fiber(this_thread.record);
    this_thread.is_stale = false;
    this_thread.record->live->armings = this_thread.armings = tracing.armings;
    if (!settings_are_dormant())
        return true;
    missing_frames_text = texts_add(FUNCTION_ZONE | FUNCTION_MISSING,
                                    span_of_text(MISSING_FRAMES_NAME), TEXTS_HARD_LIMIT);
    frame_fill_zone(&recording_frames()[1], SLOT_ZONE_BIT | missing_frames_text);
    return recording_put(recording, slot_untimed(SLOT_RESUME, 0), missing_frames_text != 0);
}

/* Tells the writer the thread's stack, labels and frames. After a pause, the frames come before any
 * stamp, since they have been open ever since recording started. After dropped events, a stamp
 * comes first, since the time in between belongs to no function. */
static bool attach(struct recording *recording)
{
    struct thread *thread = this_thread.record;
    bool was_dropping = this_thread.is_dropping;
    this_thread.times_in_c = clock_reason_for_os || settings_drop_functions();
    bool is_plain = !this_thread.times_in_c && !this_thread.is_counting;
    thread->is_detached = false;
    this_thread.is_detached = this_thread.is_dropping = false;
    set_variant(!is_plain                 ? VARIANT_SELECTIVE
                : this_thread.fence_ticks ? VARIANT_FENCED
                                          : VARIANT_PLAIN);
    recording->owes_stamp = true;
    if (was_dropping && !(gaps_close(recording) && recording_mark(recording)))
        return false;
    uint64_t dropped =
        this_thread.is_detached ? 0 : atomic_exchange(&thread->live->dropped_events, 0);
    bool is_done = !dropped || recording_put(recording, slot_untimed(SLOT_GAP, dropped), 0);
    counter_add(&thread->live->dropped_events, this_thread.is_detached ? dropped : 0);
    is_done = is_done &&
              recording_put(recording, slot_untimed(SLOT_SWITCH, thread->stack.identity.id), 0) &&
              recording_put(recording, slot_untimed(SLOT_FENCE, this_thread.fence_ticks), 0) &&
              recording_put(recording, slot_untimed(SLOT_LABELS, this_thread.labels), 0);
    for (uint32_t depth = 1;
         is_done && !this_thread.is_detached && depth <= live_depth(recording->state); depth++) {
        const struct live_frame *frame = &recording_frames()[depth];
        is_done = recording_put(recording, frame_resume_slot(frame), 0);
    }
    return is_done;
}

static bool is_settled(const struct recording *recording, enum hook_mode mode, bool is_stale)
{
    if (mode == HOOK_MODE_RECORD)
        return !is_stale && (!this_thread.is_detached ||
                             (this_thread.is_dropping && !may_stop_dropping(recording)));
    if (mode == HOOK_MODE_KEEP_STACKS)
        return this_thread.is_detached && !this_thread.is_dropping;
    return this_thread.variant == VARIANT_ASLEEP;
}

/* If another thread has resumed this thread's fiber, the frames here are no longer valid. */
static bool drop_taken_frames(struct recording *recording)
{
    return !this_thread.record->stack.was_taken || empty_stack(recording);
}

bool thread_mode_follow(struct recording *recording)
{
    if (!recording_follow_counting(recording))
        return false;
    enum hook_mode mode = this_thread.record->holds ? HOOK_MODE_RECORD : hook_mode_now();
    bool is_stale = this_thread.is_stale || this_thread.armings != tracing.armings;
    if (this_thread.variant == VARIANT_AFTER_EXIT || is_settled(recording, mode, is_stale))
        return true;
    if (!recording_block(recording))
        return false;
    if (!this_thread.is_detached &&
        !(is_stale ? suspend(recording, false)
                   : gaps_close(recording) && thread_mode_leave(recording)))
        return false;
    if (mode == HOOK_MODE_RECORD)
        return (!is_stale || forget_frames(recording)) && drop_taken_frames(recording) &&
               attach(recording);
    become_detached(false);
    if (mode != HOOK_MODE_KEEP_STACKS) {
        set_variant(VARIANT_ASLEEP);
        this_thread.is_stale = true;
    }
    return true;
}
