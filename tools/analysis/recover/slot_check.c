#include "tools/analysis/recover/slot_check.h"

#include "core/format/slot.h"

/* Time may run back a little, because time stamps are read without a fence and the clocks of two
 * cores may differ. */
enum { STAMP_SLACK_TICKS = 4096, EPOCH_SLACK = 256 };

void slot_check_deinit(struct slot_check *check)
{
    buffer_deinit(&check->entered);
}

static bool is_call(uint64_t slot)
{
    return slot & SLOT_UNTIMED_BIT ? slot_is_counted(slot) || (slot & SLOT_LOW_MASK) == SLOT_CALL
                                   : slot >> SLOT_VALUE_SHIFT != SLOT_MARK;
}

static bool has_kind(uint64_t slot, enum slot_kind kind)
{
    return (uint16_t)slot == slot_untimed(kind, 0);
}

uint64_t slot_check_address(uint64_t slot)
{
    return is_call(slot) || has_kind(slot, SLOT_RESUME) || has_kind(slot, SLOT_RESUME_UNTIMED)
               ? slot >> SLOT_VALUE_SHIFT
               : 0;
}

static bool keeps_time(struct slot_check *check, uint64_t slot)
{
    uint64_t value = slot >> SLOT_VALUE_SHIFT, stamp = slot & SLOT_LOW_MASK;
    bool is_in_order = true;
    if (has_kind(slot, SLOT_EPOCH)) {
        is_in_order = value + EPOCH_SLACK >= check->epoch;
        check->epoch = value;
        check->stamp = 0;
    } else if (!(slot & SLOT_UNTIMED_BIT)) {
        is_in_order = stamp + STAMP_SLACK_TICKS >= check->stamp;
        check->stamp = stamp;
    }
    return is_in_order;
}

static void leave_to(struct slot_check *check, uint64_t depth)
{
    if (depth >= check->depth)
        return;
    size_t bytes = (check->depth - depth) * sizeof(uint64_t);
    check->entered.bytes -= bytes < check->entered.bytes ? bytes : check->entered.bytes;
    check->depth = (uint32_t)depth;
}

bool slot_check_next(struct slot_check *check, uint64_t slot)
{
    if (slot == VACANT_SLOT || !keeps_time(check, slot) || (is_call(slot) && check->is_suspended))
        return false;
    uint64_t address = slot_check_address(slot);
    check->has_call |= is_call(slot);
    if (slot_is_counted(slot))
        leave_to(check, slot_counted_depth(slot));
    if (address) {
        buffer_put(&check->entered, &address, sizeof address);
        check->depth++;
    } else if (is_call(slot)) {
        leave_to(check, check->depth - 1);
    } else if (has_kind(slot, SLOT_DEPTH)) {
        leave_to(check, slot >> SLOT_VALUE_SHIFT);
    } else if (has_kind(slot, SLOT_SWITCH) || has_kind(slot, SLOT_SUSPEND)) {
        leave_to(check, 0);
        check->is_suspended = has_kind(slot, SLOT_SUSPEND);
        check->has_call = false;
    }
    return true;
}

/* Whether the thread's stack has the frames that the slots entered. A frame that names no function
 * passes, since that is what is left when another thread has taken over its fiber. */
static bool has_entered_frames(const struct slot_check *check, const struct live_file *live,
                               const struct live_thread *thread)
{
    const uint64_t *entered = (const void *)check->entered.data;
    size_t count = check->entered.bytes / sizeof *entered;
    for (size_t i = 0, depth = check->depth - count + 1;
         i < count && depth <= live_depth(thread->state); i++, depth++) {
        uint64_t function;
        if (!live_file_read(live,
                            live_block_offset(thread->frames) + depth * sizeof(struct live_frame),
                            &function, sizeof function) ||
            (function > SLOT_MARK && function != entered[i]))
            return false;
    }
    return true;
}

bool slot_check_stack(const struct slot_check *check, uint32_t depth, const struct live_file *live,
                      uint64_t thread_offset, const struct live_thread *thread)
{
    if (!check->has_call)
        return true;
    if (depth != live_depth(thread->state))
        return false;
    /* A thread that is still running has moved on from the frames that belong to these slots. */
    struct live_thread now;
    return !thread->frames || has_entered_frames(check, live, thread) ||
           (live_file_read(live, thread_offset, &now, sizeof now) && now.state != thread->state);
}
