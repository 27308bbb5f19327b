#include "runtime/hooks/overlap.h"

#include "core/base/arithmetic.h"
#include "runtime/record/fence.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/writer.h"

enum {
    TRIAL_SLOTS = 128,
    LEAST_FENCES = 16,
    /* A trial follows so long a stretch of busy events, which leaves a server's requests alone.
     * Events are not busy if they are further apart than a processor can run ahead. */
    BUSY_TICKS = 1 << 18,
    SPARSE_TICKS = 1 << 13,
    /* The time between trials doubles as they find nothing new. */
    FIRST_INTERVAL_TICKS = 1 << 19,
    TRIALS_TO_DOUBLE = 8,
    MOST_DOUBLINGS = 5,
    /* Calls may overlap if a third of their work is in flight. An interrupt can look like that, so
     * it takes several trials, and two thirds of all. */
    NOTABLE_PARTS = 3,
    TRIALS_TO_CONVINCE = 8,
};

static void find_callee(struct thread_trial *own, uint32_t cursor)
{
    for (uint32_t position = own->end_cursor; position != cursor; position++) {
        uint64_t slot = *slot_at(position), value = slot >> SLOT_VALUE_SHIFT;
        if (!(slot & SLOT_UNTIMED_BIT) && value != SLOT_MARK && value != SLOT_EXIT)
            own->callee = value;
    }
}

/* How long a fence of a trial waits with nothing in flight. */
static uint64_t time_idle_fence(void)
{
    uint64_t ticks = 0;
    cpu_fence();
    for (int i = 0; i < LEAST_FENCES; i++) {
        ticks -= cpu_ticks();
        cpu_fence();
        ticks += cpu_ticks();
    }
    return ticks / LEAST_FENCES;
}

/* A reading of the clock costs about as much as a timed hook. Every range allows for some work in
 * flight anyway. */
static bool was_much_in_flight(const struct thread_trial *own)
{
    uint64_t fences = this_thread.trial_fences - 1, hook_ticks = live_area_hook_ticks();
    uint64_t idle_fence_ticks = time_idle_fence();
    uint64_t flight_ticks = less(this_thread.trial_ticks, fences * idle_fence_ticks);
    uint64_t work_ticks = less(own->busy_ticks, fences * (idle_fence_ticks + 2 * hook_ticks));
    return flight_ticks > fences * hook_ticks / 2 && flight_ticks > work_ticks / NOTABLE_PARTS;
}

static void mark_on_writer(struct writer *writer, void *function)
{
    naming_mark(&writer->naming, *(const uint64_t *)function, FUNCTION_OVERLAPS);
}

/* Returns whether the function is marked. Threads may lose each other's votes. */
static bool vote(uint64_t function, bool may_overlap)
{
    struct overlap_votes *votes = &this_process.overlap_votes[function / 16 % VOTED_FUNCTIONS];
    if (atomic_exchange(&votes->function, function) != function) {
        votes->lead = 0;
        votes->is_marked = false;
    }
    int32_t lead = votes->lead + (may_overlap ? 1 : -2);
    votes->lead = lead < -TRIALS_TO_CONVINCE ? -TRIALS_TO_CONVINCE : lead;
    if (lead >= TRIALS_TO_CONVINCE && !votes->is_marked)
        votes->is_marked = mailbox_call((struct request){mark_on_writer, &function, false});
    return votes->is_marked;
}

/* The time is that of the timed function which was called last, if any, or of its timed caller. */
static void conclude(struct thread_trial *own, const struct recording *recording)
{
    bool may_overlap = was_much_in_flight(own);
    const struct live_frame *frames = recording_frames();
    uint32_t depth = live_depth(recording->state);
    while (depth && (frames[depth].flags & FRAME_UNTIMED || frames[depth].function == own->callee))
        depth--;
    bool is_marked = !own->callee || vote(own->callee, may_overlap);
    is_marked &= !depth || vote(frames[depth].function, may_overlap);
    own->trials = may_overlap && !is_marked ? 0 : own->trials;
}

static void begin_trial(struct thread_trial *own, uint64_t now_ticks, uint32_t cursor)
{
    uint32_t doublings = own->trials / TRIALS_TO_DOUBLE;
    own->trials += doublings < MOST_DOUBLINGS;
    own->due_ticks = now_ticks + ((uint64_t)FIRST_INTERVAL_TICKS << doublings);
    own->start_cursor = cursor;
    own->busy_ticks = own->callee = 0;
    this_thread.trial_ticks = 0;
}

static void set_trial(struct thread_trial *own, bool is_on)
{
    this_thread.trial_fences = own->is_on = is_on;
    this_thread.fenced_restart = is_on ? host_restart_word() : NULL;
    this_thread.restart = is_on ? NULL : host_restart_word();
}

/* Marking a function waits for the writer, which no thread may do under TRACE_BACKLOG=drop. */
bool overlap_follow(struct recording *recording)
{
    if (settings.fence == FENCE_NEVER || settings.backlog == BACKLOG_DROP || clock_reason_for_os ||
        !live_area_header()->fence_ticks)
        return fence_reconsider(recording, settings.fence);
    struct thread_trial *own = &this_thread.record->own.trial;
    uint32_t cursor = live_cursor(recording->state), slots = cursor - own->end_cursor;
    uint64_t ticks = recording->ticks - own->end_ticks;
    bool is_busy = slots <= STRIDE_SLOTS && ticks <= (uint64_t)(slots + 1) * SPARSE_TICKS;
    own->busy_ticks = is_busy ? own->busy_ticks + ticks : 0;
    bool was_on = own->is_on;
    if (was_on && is_busy)
        find_callee(own, cursor);
    overlap_end_pass(recording);

    bool is_on = was_on ? is_busy && cursor - own->start_cursor < TRIAL_SLOTS
                        : own->busy_ticks >= BUSY_TICKS && recording->ticks >= own->due_ticks;
    if (is_on != was_on) {
        if (!recording_block(recording))
            return false;
        if (is_on)
            begin_trial(own, recording->ticks, cursor);
        else if (is_busy && this_thread.trial_fences > LEAST_FENCES)
            conclude(own, recording);
        set_trial(own, is_on);
    }
    if (is_on && (int32_t)(this_thread.slot_limit - cursor) > TRIAL_SLOTS)
        this_thread.slot_limit = cursor + TRIAL_SLOTS;
    return fence_reconsider(recording, is_on ? FENCE_ALWAYS : settings.fence);
}

void overlap_end_pass(const struct recording *recording)
{
    struct thread_trial *own = &this_thread.record->own.trial;
    own->end_ticks = recording->ticks;
    own->end_cursor = live_cursor(recording->state);
}
