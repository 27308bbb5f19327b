#include "runtime/hooks/cost_sampling.h"

#include "runtime/state/beat.h"
#include "runtime/state/cost_samples.h"

enum {
    /* A stretch between two passes has to be this long to give a density, and a pass that takes
     * longer is a stall in which no sample counts. */
    SHORT_TICKS = 1 << 12,
    /* A sample sees less of a bare hook, which first saves registers, and of a patched one's
       trampoline nothing. */
    BARE_SEEN_PERCENT = 92,
    PATCHED_SEEN_PERCENT = 74,
    /* Nor does it see what hooks leave to C, such as a jump whose return no hook sees. One
     * such step costs this much of an untimed call that stays in assembly. */
    STEP_PERCENT = 90,
    /* A stretch that is so many times thinner than the last whole one had a wait or other work. */
    THINNER = 2,
    /* Samples come when the writer is free. The mean density reaches so far back that it also has
     * the times at which the writer was at work, and slowed the thread. */
    MEAN_TICKS = 1 << 23,
    /* A burst of calls that lasts so long does not wait for the next beat to be sampled. */
    BURST_TICKS = 1 << 18,
    SLOTS_LOOKED_AT = 128,
    NOTABLE_DENSITY = DENSITY_TICKS / 256,
};

/* The density of each kind of slot in the last whole stretch. The latest slots tell their shares.
 * Returns the density of the steps in C that no timed slot accounts for. */
static uint64_t weigh_slots(const struct thread_sampling *own, uint32_t cursor, bool is_bare,
                            struct cost_sample *sample)
{
    uint64_t counted = 0, timed = 0;
    for (uint32_t back = 1; back <= SLOTS_LOOKED_AT; back++) {
        uint64_t slot = *slot_at(cursor - back);
        counted += slot_is_counted(slot);
        timed += !(slot & SLOT_UNTIMED_BIT) && slot >> SLOT_VALUE_SHIFT != SLOT_MARK;
    }
    const struct live_header *header = live_area_header();
    bool are_timed_seen = !this_thread.times_in_c && (is_bare || !this_thread.fence_ticks);
    uint64_t timed_units = are_timed_seen ? (header->inner_cost + header->outer_cost) / 2 : 0;
    sample->density = own->density * counted / SLOTS_LOOKED_AT;
    sample->timed_share =
        own->density * timed / SLOTS_LOOKED_AT * timed_units / COST_UNITS_PER_TICK;
    uint64_t timed_density = are_timed_seen ? 0 : own->density * timed / SLOTS_LOOKED_AT;
    return own->step_density > timed_density ? own->step_density - timed_density : 0;
}

static uint64_t innermost_timed(const struct recording *recording)
{
    const struct live_frame *frame = &recording_frames()[live_depth(recording->state)];
    while (frame->flags & FRAME_UNTIMED)
        frame--;
    return frame->function;
}

/* Adds the stretches since the last beat, whose slots were of the same kinds as the sample's. */
static uint64_t mean_density_with(struct thread_sampling *own, uint64_t density)
{
    bool is_long = own->mean.ticks >= MEAN_TICKS;
    own->mean.slots = (own->mean.slots >> is_long) + own->dense.slots * density / own->density;
    own->mean.ticks = (own->mean.ticks >> is_long) + own->dense.ticks;
    return own->mean.ticks ? own->mean.slots * DENSITY_TICKS / own->mean.ticks : density;
}

static void take_sample(struct thread_sampling *own, const struct recording *recording,
                        uint64_t asked_ticks, uint64_t beat_ticks, const struct hook_call *call)
{
    struct cost_sample sample = {.is_hit = this_thread.restart_ticks > asked_ticks};
    uint64_t steps = weigh_slots(own, live_cursor(recording->state), call->is_bare, &sample);
    uint64_t counted = sample.density, whole = counted + steps * STEP_PERCENT / 100;
    if (call->is_bare)
        sample.density =
            counted * (call->is_patched ? PATCHED_SEEN_PERCENT : BARE_SEEN_PERCENT) / 100;
    if (sample.density >= NOTABLE_DENSITY) {
        sample.density = sample.density * counted / whole;
        sample.mean_density = mean_density_with(own, sample.density);
        cost_samples_want();
        if (asked_ticks != own->asked_ticks && own->stalled_ticks < asked_ticks &&
            cost_samples_were_between(own->density_ticks, beat_ticks, recording->ticks))
            cost_samples_add(innermost_timed(recording), sample);
    }
    own->asked_ticks = asked_ticks;
    own->dense = (struct stretches){0};
}

/* An interruption takes time itself, so the density comes from a stretch before it. */
void cost_sampling_begin_pass(const struct recording *recording, const struct hook_call *call)
{
    struct thread_sampling *own = &this_thread.record->own.sampling;
    uint32_t beat = beat_now();
    uint64_t asked_ticks = cost_samples_asked_ticks();
    uint64_t beat_ticks = beat_ticks_after(beat - BEAT_STEP);
    uint64_t ticks = recording->ticks - own->end_ticks;
    uint64_t slots = live_cursor(recording->state) - own->end_cursor;
    if (ticks && slots * DENSITY_TICKS / ticks * THINNER > own->density) {
        own->dense.slots += slots;
        own->dense.ticks += ticks;
    }
    if (asked_ticks == own->asked_ticks && ticks >= SHORT_TICKS) {
        own->density = slots * DENSITY_TICKS / ticks;
        own->step_density = (uint64_t)this_thread.steps_in_c * DENSITY_TICKS / ticks;
        own->density_ticks = recording->ticks;
    }
    if (beat != own->beat && beat_ticks > asked_ticks) {
        own->beat = beat;
        take_sample(own, recording, asked_ticks, beat_ticks, call);
    }
    /* The pass has begun with a slot of its own. */
    if (own->dense.ticks >= BURST_TICKS && own->density >= NOTABLE_DENSITY &&
        slot_is_counted(*slot_at(live_cursor(recording->state) - 2)))
        cost_samples_want_now();
    own->begin_ticks = recording->ticks;
}

void cost_sampling_end_pass(const struct recording *recording)
{
    struct thread_sampling *own = &this_thread.record->own.sampling;
    own->end_ticks = recording->ticks;
    own->end_cursor = live_cursor(recording->state);
    this_thread.steps_in_c = 0;
    if (own->end_ticks - own->begin_ticks >= SHORT_TICKS)
        own->stalled_ticks = own->end_ticks;
}
