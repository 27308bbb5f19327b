#include "runtime/record/counting.h"

#include "runtime/state/beat.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

enum {
    /* An untimed call is slow if it is still on top this long after a beat, or still open after so
     * many slots. */
    STUCK_TICKS = 1 << 16,
    BUSY_SLOTS = 2048,
    /* How long a check lasts in which all calls are timed, and how far apart checks are. */
    CHECK_TICKS = 1 << 13,
    BETWEEN_CHECKS_TICKS = 1 << 24,
};

/* Makes the stretch of untimed frames that ends at `depth` timed, from the thread's last stamp. */
static bool retime(struct recording *recording, uint32_t depth)
{
    if (!recording_block(recording) ||
        !recording_put(recording, slot_untimed(SLOT_RETIME, depth), 0))
        return false;
    for (struct live_frame *frame = &recording_frames()[depth]; frame->flags & FRAME_UNTIMED;
         frame--)
        frame->flags &= (uint16_t)~FRAME_UNTIMED;
    return true;
}

/* The top frame has been on top since the beat at the latest. If that is most of the time since the
 * last stamp, it gets all of that time. Otherwise it gets only the part that is certain. A wait
 * that is longer than that part began before the beat, and must not be cut in two by the mark. */
static bool retime_stuck(struct recording *recording, uint64_t beat_ticks)
{
    uint64_t since = beat_ticks > recording->last_ticks ? beat_ticks : recording->last_ticks;
    if ((int64_t)(recording->ticks - since) < STUCK_TICKS)
        return true;
    uint64_t wait_start =
        recording->ticks - thread_waited_ticks(this_thread.record, recording->ticks,
                                               os_thread_cpu_ns(0),
                                               recording->ticks - recording->last_ticks);
    since = wait_start < since ? wait_start : since;
    return (recording->ticks - since > since - recording->last_ticks ||
            (recording_block(recording) && recording_mark_at(recording, since))) &&
           retime(recording, live_depth(recording->state));
}

static bool retime_busy(struct recording *recording)
{
    struct live_frame *frames = recording_frames();
    uint32_t depth = live_depth(recording->state);
    for (; (frames[depth].flags & (FRAME_UNTIMED | FRAME_SEEN)) == FRAME_UNTIMED; depth--)
        __atomic_fetch_or(&frames[depth].flags, FRAME_SEEN, __ATOMIC_RELAXED);
    return !(frames[depth].flags & FRAME_UNTIMED) || retime(recording, depth);
}

static bool is_top_untimed(const struct recording *recording)
{
    return !this_thread.is_detached &&
           recording_frames()[live_depth(recording->state)].flags & FRAME_UNTIMED;
}

/* A capture is there to be asked for times, so all its calls are timed. A check begins only under a
 * timed frame, since each mix of timed and untimed frames is another node in a tree of paths. */
static void choose_timing(const struct recording *recording, struct thread_counting *own)
{
    if (recording->ticks - own->check_ticks >= BETWEEN_CHECKS_TICKS && !is_top_untimed(recording))
        own->check_ticks = recording->ticks;
    this_thread.times_all = recording->ticks - own->check_ticks < CHECK_TICKS ||
                            this_thread.record->holds || this_process.global_holds;
    recording_limit_counting();
}

bool counting_look(struct recording *recording)
{
    struct thread_counting *own = &this_thread.record->own.counting;
    uint32_t seen = own->beat;
    own->beat = beat_now();
    if (!this_thread.is_counting || settings.tiny != TINY_AUTO)
        return true;
    choose_timing(recording, own);
    if (seen != own->beat) {
        beat_note_use();
        if (is_top_untimed(recording) && !retime_stuck(recording, beat_ticks_after(seen)))
            return false;
    }
    if (live_cursor(recording->state) - own->cursor < BUSY_SLOTS)
        return true;
    own->cursor = live_cursor(recording->state);
    return !is_top_untimed(recording) || retime_busy(recording);
}

void counting_resume(void)
{
    if (!this_thread.is_counting)
        return;
    uint32_t beat = ONCE(this_thread.record->own.counting.beat);
    if (this_thread.beat != beat && !fused_sites_go_on_after(top_of(*this_thread.state)->last_site))
        this_thread.beat = beat;
}
