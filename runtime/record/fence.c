#include "runtime/record/fence.h"

#include "runtime/state/clock.h"

/* Events are sparse when they are at least 5/2 of a hook's cost apart. It takes several such
 * windows in a row to turn fences on. */
enum { SPARSE_HALF_HOOKS = 5, WINDOWS_TO_CONVINCE = 4, SPARSE_PARTS_OF_TINY = 4 };

void fence_set(uint32_t ticks)
{
    this_thread.fence_ticks = ticks;
    if (this_thread.variant == VARIANT_PLAIN || this_thread.variant == VARIANT_FENCED)
        this_thread.variant = ticks ? VARIANT_FENCED : VARIANT_PLAIN;
}

/* Under TRACE_TINY=skip, the short functions for whose sake there are fences are not recorded.
 * Events then have to be a fair part of the threshold apart. */
static uint64_t sparse_ticks(void)
{
    uint64_t ticks = live_area_hook_ticks() * SPARSE_HALF_HOOKS / 2;
    uint64_t skipping_ticks =
        settings.tiny == TINY_SKIP ? clock_ticks_of_ns(settings.tiny_ns / SPARSE_PARTS_OF_TINY) : 0;
    return (ticks > skipping_ticks ? ticks : skipping_ticks) + this_thread.fence_ticks;
}

/* A window is the time since this last ran. One with a long gap does not count as sparse, since a
 * server may wake only for short, dense bursts. */
static void judge_window(struct thread *thread, const struct recording *recording)
{
    uint64_t ticks = recording->ticks - thread->own.window_ticks;
    uint64_t slots = live_cursor(recording->state) - thread->own.window_cursor;
    if (ticks < slots * sparse_ticks())
        thread->own.sparse_windows = 0;
    else if (ticks < LONG_GAP_TICKS && thread->own.sparse_windows < WINDOWS_TO_CONVINCE)
        thread->own.sparse_windows++;
    thread->own.window_ticks = recording->ticks;
    thread->own.window_cursor = live_cursor(recording->state);
}

bool fence_reconsider(struct recording *recording, enum fence_choice choice)
{
    if (recording->ticks - this_thread.epoch_ticks > SLOT_LOW_MASK)
        judge_window(this_thread.record, recording);
    bool is_wanted =
        choice == FENCE_ALWAYS ||
        (choice == FENCE_AUTO && this_thread.record->own.sparse_windows == WINDOWS_TO_CONVINCE);
    uint32_t ticks = is_wanted ? live_area_header()->fence_ticks : 0;
    if (ticks == this_thread.fence_ticks)
        return true;
    if (!recording_block(recording) ||
        !recording_put(recording, slot_untimed(SLOT_FENCE, ticks), 0))
        return false;
    fence_set(ticks);
    return true;
}
