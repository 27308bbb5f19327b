#include "runtime/record/recording.h"

#include "core/format/encoder/fused_calls.h"
#include "runtime/record/counting.h"
#include "runtime/record/gaps.h"
#include "runtime/record/thread_mode.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

/* The most slots that one event needs. */
enum { EVENT_SLOTS = 8 };

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

bool recording_is_on(void)
{
    unsigned state = atomic_load_explicit(&this_process.recording_state, memory_order_relaxed);
    return (state == RECORDING_ON && this_thread.variant != VARIANT_UNSTARTED) ||
           (state == RECORDING_FINISHED && this_thread.variant == VARIANT_AFTER_EXIT);
}

void recording_limit_counting(void)
{
    uint32_t deepest = (UNTIMED_DEPTH_LIMIT - FUSED_OPENINGS) * FRAME_BYTES;
    bool counts = this_thread.is_counting && !this_thread.times_all;
    this_thread.counted_limit = counts ? smaller(this_thread.top_limit, deepest) : 0;
}

bool recording_follow_counting(struct recording *recording)
{
    if (this_thread.is_counting || !hook_mode_page.is_counting)
        return true;
    if (!recording_block(recording))
        return false;
    this_thread.is_counting = true;
    recording_limit_counting();
    if (this_thread.variant == VARIANT_PLAIN || this_thread.variant == VARIANT_FENCED)
        this_thread.variant = VARIANT_SELECTIVE;
    return true;
}

void recording_use_thread(struct thread *thread)
{
    this_thread.record = thread;
    this_thread.state = (volatile uint64_t *)&thread->live->state;
    this_thread.buffer = (uint64_t *)live_block_offset(thread->buffer.block);
    this_thread.buffer_mask = (uint32_t)live_block_items(thread->buffer.block) - 1;
    this_thread.frames = (char *)thread->stack.frames;
    this_thread.top_limit = (thread->stack.capacity - FUSED_OPENINGS) * FRAME_BYTES;
    recording_limit_counting();
    this_thread.stack_only_limit =
        this_thread.variant == VARIANT_STACK_ONLY ? this_thread.top_limit : 0;
    this_thread.slot_limit = live_cursor(*this_thread.state);
}

bool recording_block(struct recording *recording)
{
    if (!recording->is_blocking && !recording->stays_blocked)
        recording->signals = os_block_signals();
    recording->is_blocking = true;
    return recording_is_undisturbed(recording);
}

/* Lets the fast paths fill the next so many slots. A page of the live file faults when it is first
 * written, and again after each write-back. Touching the pages here makes that time a stall. */
static void open_stride(struct recording *recording, uint32_t slots)
{
    uint32_t cursor = live_cursor(recording->state);
    for (uint32_t ahead = 0; ahead < slots + SLOTS_PER_PAGE; ahead += SLOTS_PER_PAGE)
        cpu_store_if(slot_at(cursor + smaller(ahead, slots - 1)), 0, 0);
    /* If a handler has gone further meanwhile, this older limit only ends the stride early. */
    ONCE(this_thread.slot_limit) = cursor + slots;
    recording->has_opened_stride = true;
}

/* Whether enough slots have piled up for a chunk. The largest buffers hold two or more. */
static bool has_chunk(const struct thread *thread, uint32_t cursor, uint32_t size)
{
    bool is_borrower = thread->borrowing.state != LOAN_NONE;
    uint32_t slots = cursor - (is_borrower ? thread->borrowing.position : thread->buffer.freed);
    return slots >= (size >= 2 * DRAIN_SLOTS ? DRAIN_SLOTS : size / (is_borrower ? 2 : 4));
}

/* A handler may have forked, and the loan is then the parent's. */
static void encode_own_slots(struct recording *recording)
{
    uint64_t signals = os_block_signals();
    if (recording_is_undisturbed(recording))
        loan_use(this_thread.record);
    os_restore_signals(signals);
    recording->owes_stamp = true;
}

/* Opens the next stride. On the way it grows a buffer that fills faster than the writer sweeps,
 * encodes a chunk, or asks for a drain. If the buffer is full, the thread waits, or begins to drop
 * events. */
static bool tend_buffer(struct recording *recording)
{
    struct thread *thread = this_thread.record;
    uint32_t cursor = live_cursor(recording->state);
    for (;;) {
        uint32_t freed = thread->buffer.freed;
        uint32_t size = ONCE(this_thread.buffer_mask) + 1;
        uint32_t pending = cursor - freed;
        if (!recording_is_undisturbed(recording) || !recording_is_on())
            return false;
        bool may_grow = ring_buffer_may_grow(thread);
        if (may_grow && pending >= size / 2) {
            if (!recording_block(recording))
                return false;
            recording->owes_stamp = true;
            may_grow = ring_buffer_grow(thread);
            recording_use_thread(thread);
            if (may_grow)
                continue;
        }
        bool has_room = size - pending >= 2 * EVENT_SLOTS;
        bool is_due = !may_grow && has_chunk(thread, cursor, size);
        if (is_due && thread->borrowing.state == LOAN_READY) {
            encode_own_slots(recording);
            continue;
        }
        if (!has_room || (is_due && !thread->is_queued)) {
            uint64_t signals = os_block_signals();
            ring_buffer_note_cpu(thread);
            if (ring_buffer_is_roomy(thread) && thread->borrowing.state == LOAN_NONE)
                mailbox_note_caller_cpu(has_room || thread_mode_may_drop());
            thread->buffer.is_waiting = !has_room && !thread_mode_may_drop();
            thread_ask_for_drain(thread);
            os_restore_signals(signals);
        }
        /* One slot is held back, for saying that later events are dropped. */
        if (has_room) {
            open_stride(recording, smaller(size - pending - 1, smaller(size / 4, STRIDE_SLOTS)));
            return true;
        }
        thread->buffer.waits++;
        if (thread_mode_may_drop())
            return thread_mode_begin_dropping(recording);
        mailbox_await(&thread->buffer.freed, freed);
    }
}

static bool make_room(struct recording *recording, int32_t slots)
{
    return ONCE(this_thread.is_detached) ||
           (int32_t)(ONCE(this_thread.slot_limit) - live_cursor(recording->state)) >= slots ||
           tend_buffer(recording);
}

static bool put_detached(struct recording *recording, uint64_t slot, int64_t depth_step)
{
    uint64_t state = recording->state + (uint64_t)(depth_step * FRAME_BYTES);
    if (!cpu_store_if(this_thread.state, recording->state, state))
        return false;
    recording->state = state;
    bool is_call = !(slot & SLOT_UNTIMED_BIT) || (slot & SLOT_LOW_MASK) == SLOT_CALL;
    counter_add(&this_thread.record->live->dropped_events,
                this_thread.is_dropping && depth_step && is_call);
    return true;
}

bool recording_put(struct recording *recording, uint64_t slot, int64_t depth_step)
{
    if (!make_room(recording, 1))
        return false;
    if (ONCE(this_thread.is_detached))
        return put_detached(recording, slot, depth_step);
    /* The slot is not vacant if the ring buffer is on its first lap, or if a signal kept a hook
     * from committing the slot that it had filled. */
    uint32_t cursor = live_cursor(recording->state);
    if (*slot_at(cursor) != VACANT_SLOT) {
        /* A handler may have switched fibers in the middle of a hook, which has since gone on and
         * stored an old limit. */
        if (!recording_block(recording) || (int32_t)(ONCE(this_thread.slot_limit) - cursor) <= 0)
            return false;
        ring_buffer_vacate(this_thread.record, cursor, this_thread.slot_limit);
    }
    if (!commit(recording->state, slot, depth_step))
        return false;
    recording->state = state_after(recording->state, depth_step);
    recording->owes_stamp &= (slot & SLOT_UNTIMED_BIT) != 0;
    return true;
}

/* The stamp of the last event if that was timed, and otherwise the latest time at which it can have
 * happened. It is never earlier than the end of the last pause. 0 for a thread that has just
 * begun. */
static uint64_t last_stamp(const struct recording *recording)
{
    uint64_t slot = *slot_at(live_cursor(recording->state) - 1);
    uint64_t ticks =
        this_thread.epoch_ticks | (slot & SLOT_UNTIMED_BIT ? SLOT_LOW_MASK : slot & SLOT_LOW_MASK);
    ticks = this_thread.epoch_ticks ? ticks : this_thread.detach_ticks;
    uint64_t start_ticks = atomic_load_explicit(&tracing.start_ticks, memory_order_relaxed);
    return ticks && start_ticks > ticks ? start_ticks : ticks;
}

bool recording_begin(struct recording *recording)
{
    recording->state = *this_thread.state;
    recording->ticks = clock_ticks();
    if (!make_room(recording, EVENT_SLOTS))
        return false;
    recording->last_ticks = last_stamp(recording);
    return !this_thread.is_counting ||
           recording_put(recording, slot_untimed(SLOT_DEPTH, live_depth(recording->state)), 0);
}

static bool announce_epoch(struct recording *recording, uint64_t ticks)
{
    if (ticks - this_thread.epoch_ticks <= SLOT_LOW_MASK)
        return true;
    if (!recording_put(recording, slot_untimed(SLOT_EPOCH, ticks >> EPOCH_SHIFT), 0))
        return false;
    /* If a handler has announced a later epoch, storing this older one only makes the next event
     * announce again. */
    if (!this_thread.is_detached)
        ONCE(this_thread.epoch_ticks) = ticks >> EPOCH_SHIFT << EPOCH_SHIFT;
    /* The writer relies on it that no epoch which begins later than counting is a plain one. */
    return recording_follow_counting(recording);
}

bool recording_stamp(struct recording *recording)
{
    if (!make_room(recording, EVENT_SLOTS / 2))
        return false;
    if (this_thread.is_detached)
        return true;
    uint64_t now = clock_ticks();
    uint64_t stall_ticks = now > recording->ticks ? now - recording->ticks : 0, waited_ticks = 0;
    if (stall_ticks >= LONG_GAP_TICKS) {
        /* Waiting for the writer is part of the stall, and must not count a second time. */
        if (!recording_block(recording))
            return false;
        waited_ticks = gaps_waited_in_stall(now, stall_ticks);
        now = clock_ticks();
    }
    if ((this_thread.epoch_ticks || recording->last_ticks) && now > recording->ticks &&
        !recording_put(recording, slot_untimed(SLOT_STALL, now - recording->ticks), 0))
        return false;
    accounted_time_add_stall(&this_thread.record->accounted, live_depth(recording->state),
                             stall_ticks, waited_ticks);
    recording->ticks = now;
    return announce_epoch(recording, now);
}

bool recording_mark_at(struct recording *recording, uint64_t ticks)
{
    recording->last_ticks = ticks;
    return announce_epoch(recording, ticks) &&
           recording_put(recording, slot_timed(SLOT_MARK, ticks), 0);
}

bool recording_mark(struct recording *recording)
{
    return recording_stamp(recording) &&
           recording_put(recording, slot_timed(SLOT_MARK, recording->ticks), 0);
}

bool recording_reserve_frame(struct recording *recording)
{
    if ((uint32_t)recording->state < ONCE(this_thread.top_limit))
        return true;
    if (!recording_block(recording) || !thread_stack_grow(this_thread.record))
        return false;
    recording->owes_stamp = true;
    recording_use_thread(this_thread.record);
    return true;
}

bool recording_pop_to(struct recording *recording, uint32_t depth)
{
    for (uint32_t top = live_depth(recording->state); top > depth; top--) {
        uint64_t slot = recording_frames()[top].flags & FRAME_UNTIMED
                            ? slot_untimed(SLOT_CALL, SLOT_EXIT)
                            : slot_timed(SLOT_EXIT, recording->ticks);
        if (!recording_put(recording, slot, -1))
            return false;
    }
    return true;
}

static void unblock(struct recording *recording)
{
    if (recording->is_blocking && !recording->stays_blocked)
        os_restore_signals(recording->signals);
    recording->is_blocking = false;
}

/* Signals are unblocked before the last stamp, so that the system call is part of the stall. */
void recording_end(struct recording *recording)
{
    bool owes_stamp = recording->owes_stamp || recording->is_blocking;
    unblock(recording);
    if (owes_stamp && recording_is_undisturbed(recording))
        recording_mark(recording);
    unblock(recording);
}

void recording_between(bool (*step)(struct recording *, uint64_t), uint64_t argument)
{
    struct recording recording = {.signals = os_block_signals(), .is_blocking = true};
    if (recording_begin(&recording) && thread_mode_follow(&recording) &&
        counting_look(&recording) && gaps_close(&recording) && step)
        step(&recording, argument);
    recording_end(&recording);
}
