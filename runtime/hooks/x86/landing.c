#include "runtime/hooks/landing.h"

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/value_events.h"
#include "runtime/patch/inlined_calls.h"
#include "runtime/platform/x86/bare_call.h"
#include "runtime/state/mailbox.h"
#include "runtime/writer/writer.h"

/* A zone ends with the function that has opened it, so the question is about that function. */
static uint32_t below_zones(const struct live_frame *frames, uint32_t depth)
{
    while (frames[depth].flags & FRAME_ZONE)
        depth--;
    return depth;
}

/* Even a frame without FRAME_INLINED may be inlined, in a function that is not recorded. */
static bool may_be_inlined(const struct live_frame *frame)
{
    bool is_bare = frame->hook_site - (uint32_t)frame->function == BARE_CALL_BYTES;
    return !is_bare && !inlined_calls_is_outermost(frame->function, frame->hook_site);
}

void landing_doubt(uint32_t depth)
{
    struct live_frame *frames = recording_frames();
    uint32_t lowest = below_zones(frames, depth);
    if (!lowest || !may_be_inlined(&frames[lowest]))
        return;
    for (; lowest <= depth; lowest++) {
        ONCE(frames[lowest].flags) |= FRAME_DOUBTED;
        frame_move(&frames[lowest], 0);
    }
}

static void end_doubt(struct live_frame *frames, uint32_t depth)
{
    for (uint32_t lowest = below_zones(frames, depth); lowest <= depth; lowest++) {
        ONCE(frames[lowest].flags) &= UINT16_MAX ^ FRAME_DOUBTED;
        frame_move(&frames[lowest], frame_entry_sp(&frames[lowest]));
    }
}

void landing_expect(void)
{
    if (!lifecycle_has_frames())
        return;
    /* Otherwise the next call from the same place would be taken for a tail jump's target. */
    ONCE(top_of(*this_thread.state)->flags) &= UINT16_MAX ^ FRAME_JUMPED;
    landing_doubt(live_depth(*this_thread.state));
}

static uint32_t holder_of(const struct live_frame *frames, uint32_t depth)
{
    while (frames[depth].flags & FRAME_INLINED)
        depth--;
    return depth;
}

/* An exit finds its frame by its function. That settles all, unless the function is inlined in
 * itself. */
static bool is_ambiguous(const struct live_frame *frames, uint32_t depth)
{
    for (uint32_t other = holder_of(frames, depth); other < depth; other++)
        if (frames[other].function == frames[depth].function)
            return true;
    return false;
}

static uint64_t entry_site_near(const struct live_frame *frame, uint64_t site)
{
    return site + (uint64_t)(int32_t)(frame->hook_site - (uint32_t)site);
}

static void answer_on_writer(struct writer *writer, void *question)
{
    inlined_calls_answer(&writer->patcher, question);
}

static bool find_fate(struct recording *recording, uint32_t depth, uint64_t site,
                      enum call_fate *fate)
{
    const struct live_frame *frames = recording_frames();
    struct fate_question question = {frames[depth].function,
                                     entry_site_near(&frames[holder_of(frames, depth)], site),
                                     entry_site_near(&frames[depth], site), site, CALL_GOES_ON};
    *fate = inlined_calls_recall(&question);
    if (*fate != CALL_UNKNOWN)
        return true;
    if (!recording_block(recording))
        return false;
    mailbox_call((struct request){answer_on_writer, &question, false});
    *fate = question.answer;
    return true;
}

bool landing_settle(struct recording *recording, const struct hook_call *call,
                    const struct placement *place, bool *is_final)
{
    struct live_frame *frames = recording_frames();
    uint32_t depth = place->is_found ? below_zones(frames, place->depth) : 0;
    *is_final = true;
    if (!(frames[depth].flags & FRAME_DOUBTED) ||
        (call->is_exit && place->is_exiting && !is_ambiguous(frames, depth)))
        return true;
    /* The function that was taken for the holder has gone, so its caller's site is not known yet.
     */
    if (place->has_replaced_holder) {
        *is_final = false;
        return true;
    }
    enum call_fate fate = CALL_GOES_ON;
    if (place->site && !find_fate(recording, depth, place->site, &fate))
        return false;
    /* A signal may come before the landing, since siglongjmp unblocks signals first. */
    if (fate == CALL_GOES_ON && !place->is_in_handler)
        end_doubt(frames, place->depth);
    if (fate != CALL_ABANDONED)
        return true;
    *is_final = false;
    landing_doubt(depth - 1);
    if (!value_events_put_unwinding(recording, place->depth - depth + 1) ||
        !recording_stamp(recording) || !recording_pop_to(recording, depth - 1))
        return false;
    frames[depth - 1].last_site = 0;
    counter_add(&this_thread.record->live->repairs, place->depth - depth + 1);
    return true;
}
