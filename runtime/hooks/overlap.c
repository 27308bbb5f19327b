#include "runtime/hooks/overlap.h"

#include "runtime/record/fence.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/writer.h"

enum {
    HALF_EVENTS = 128,
    HALF_SLOTS = 2 * HALF_EVENTS,
    /* A trial follows so long a stretch of busy events, which leaves a server's requests alone.
     * Events that are further apart than the longest cache miss are not busy. */
    BUSY_TICKS = 1 << 18,
    SPARSE_TICKS = 1 << 10,
    /* The time between trials doubles as they find nothing new. */
    FIRST_INTERVAL_TICKS = 1 << 19,
    TRIALS_TO_DOUBLE = 8,
    MOST_DOUBLINGS = 5,
    /* Events that are closer than so many timed hooks have a range that reaches down far anyway. */
    DENSE_HOOKS = 2,
    /* Calls overlap if the fences add a tenth beyond what they may cost. The two halves of a trial
     * may run different code, so it takes several trials, and two thirds of all. */
    NOTABLE_PARTS = 10,
    TRIALS_TO_CONVINCE = 8,
};

static uint64_t hook_ticks(void)
{
    const struct live_header *header = live_area_header();
    return (header->inner_cost + header->outer_cost) / (2 * COST_UNITS_PER_TICK);
}

static void add_stretch(struct thread_trial *own, uint64_t ticks, uint32_t cursor)
{
    own->half.ticks += ticks;
    for (uint32_t position = own->end_cursor; position != cursor; position++) {
        uint64_t slot = *slot_at(position), value = slot >> SLOT_VALUE_SHIFT;
        bool is_timed = !(slot & SLOT_UNTIMED_BIT) && value != SLOT_MARK;
        own->half.events += is_timed || slot_is_counted(slot);
        own->half.counted += slot_is_counted(slot);
        own->callee = is_timed && value != SLOT_EXIT ? value : own->callee;
    }
}

/* Beside its own time, a fence shows the part of a hook that the work would have hidden. A counted
 * event has a second hook for its exit. */
static bool have_overlapped(struct trial_half plain, struct trial_half fenced)
{
    uint64_t expected = plain.ticks * fenced.events / plain.events;
    return fenced.ticks >
           expected + expected / NOTABLE_PARTS +
               fenced.events * (live_area_header()->fence_ticks + hook_ticks() * 2 / 3) +
               fenced.counted * hook_ticks() / 2;
}

static void mark_on_writer(struct writer *writer, void *function)
{
    naming_mark(&writer->naming, *(const uint64_t *)function, FUNCTION_OVERLAPS);
}

/* Returns whether the function is marked. Threads may lose each other's votes. */
static bool vote(uint64_t function, bool has_overlapped)
{
    struct overlap_votes *votes = &this_process.overlap_votes[function / 16 % VOTED_FUNCTIONS];
    if (atomic_exchange(&votes->function, function) != function) {
        votes->lead = 0;
        votes->is_marked = false;
    }
    int32_t lead = votes->lead + (has_overlapped ? 1 : -2);
    votes->lead = lead < -TRIALS_TO_CONVINCE ? -TRIALS_TO_CONVINCE : lead;
    if (lead >= TRIALS_TO_CONVINCE && !votes->is_marked)
        votes->is_marked = mailbox_call((struct request){mark_on_writer, &function, false});
    return votes->is_marked;
}

/* The time is that of the timed function which was called last, if any, or of its timed caller. A
 * fence would only make such calls slower still, so the thread then goes without. */
static void conclude(struct thread_trial *own, const struct recording *recording)
{
    bool has_overlapped = have_overlapped(own->plain, own->half);
    const struct live_frame *frames = recording_frames();
    uint32_t depth = live_depth(recording->state);
    while (depth && (frames[depth].flags & FRAME_UNTIMED || frames[depth].function == own->callee))
        depth--;
    bool is_marked = !own->callee || vote(own->callee, has_overlapped);
    is_marked &= !depth || vote(frames[depth].function, has_overlapped);
    own->shuns_fence = has_overlapped && is_marked;
    own->trials = has_overlapped && !is_marked ? 0 : own->trials;
}

static enum trial_step next_step(const struct thread_trial *own, const struct recording *recording)
{
    if (!own->busy_ticks || this_thread.times_all != own->times_all)
        return TRIAL_NONE;
    if (own->step == TRIAL_NONE)
        return own->busy_ticks >= BUSY_TICKS && recording->ticks >= own->due_ticks ? TRIAL_PLAIN
                                                                                   : TRIAL_NONE;
    if (own->half.events < HALF_EVENTS)
        return own->step;
    bool is_dense = own->half.ticks < own->half.events * DENSE_HOOKS * hook_ticks();
    return own->step == TRIAL_PLAIN && !is_dense ? TRIAL_FENCED : TRIAL_NONE;
}

static void take_step(struct thread_trial *own, const struct recording *recording,
                      enum trial_step step)
{
    if (step == TRIAL_PLAIN) {
        uint32_t doublings = own->trials / TRIALS_TO_DOUBLE;
        own->trials += doublings < MOST_DOUBLINGS;
        own->due_ticks = recording->ticks + ((uint64_t)FIRST_INTERVAL_TICKS << doublings);
        own->shuns_fence = false;
        own->callee = 0;
    } else if (own->step == TRIAL_FENCED && own->half.events >= HALF_EVENTS) {
        conclude(own, recording);
    }
    own->step = step;
    own->plain = own->half;
    own->half = (struct trial_half){0};
    this_thread.fenced_restart = step == TRIAL_FENCED ? host_restart_word() : NULL;
    this_thread.restart = step == TRIAL_FENCED ? NULL : host_restart_word();
}

/* Marking a function waits for the writer, which no thread may do under TRACE_BACKLOG=drop. */
bool overlap_follow(struct recording *recording)
{
    if (settings.fence != FENCE_AUTO || settings.backlog == BACKLOG_DROP ||
        !live_area_header()->fence_ticks)
        return fence_reconsider(recording, settings.fence);
    struct thread_trial *own = &this_thread.record->own.trial;
    uint32_t cursor = live_cursor(recording->state), slots = cursor - own->end_cursor;
    uint64_t ticks = recording->ticks - own->end_ticks;
    if (own->step != TRIAL_NONE && !recording_block(recording))
        return false;
    bool is_busy = slots <= STRIDE_SLOTS && ticks <= (uint64_t)(slots + 1) * SPARSE_TICKS;
    own->busy_ticks = is_busy ? own->busy_ticks + ticks : 0;
    if (own->step != TRIAL_NONE && is_busy)
        add_stretch(own, ticks, cursor);
    overlap_end_pass(recording);

    enum trial_step step = next_step(own, recording);
    own->times_all = this_thread.times_all;
    if (step != own->step) {
        if (!recording_block(recording))
            return false;
        take_step(own, recording, step);
    }
    if (step != TRIAL_NONE && (int32_t)(this_thread.slot_limit - cursor) > HALF_SLOTS)
        this_thread.slot_limit = cursor + HALF_SLOTS;
    return fence_reconsider(recording, step == TRIAL_FENCED                      ? FENCE_ALWAYS
                                       : step == TRIAL_PLAIN || own->shuns_fence ? FENCE_NEVER
                                                                                 : FENCE_AUTO);
}

void overlap_end_pass(const struct recording *recording)
{
    struct thread_trial *own = &this_thread.record->own.trial;
    own->end_ticks = recording->ticks;
    own->end_cursor = live_cursor(recording->state);
}
