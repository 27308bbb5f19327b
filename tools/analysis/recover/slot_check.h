/* Looks for damage in the slots that one thread left in a live file. Slots have no checksum, which
 * would cost the hooks time. But they must agree with each other, and with the stack that the
 * thread left. The encoder makes the checks that it needs for its own safety. One thread at a time
 * may use a check. */
#ifndef TOOLS_ANALYSIS_RECOVER_SLOT_CHECK_H
#define TOOLS_ANALYSIS_RECOVER_SLOT_CHECK_H

#include "tools/analysis/read/live_file.h"

/* Set the first two members to what they were at the end of the thread's last run, and leave the
 * rest zero. */
struct slot_check {
    uint64_t epoch;
    uint32_t depth;

    uint64_t stamp; /* the latest in this epoch */
    bool is_suspended;
    /* Whether an entry or exit has come since the stack was last listed. Until one does, the thread
     * may have frames that its slots do not show. */
    bool has_call;
    struct buffer entered; /* the addresses of the open frames that these slots entered */
};

void slot_check_deinit(struct slot_check *check);

/* Whether the slot can follow the ones so far. A lack of memory shows in entered.failed. */
bool slot_check_next(struct slot_check *check, uint64_t slot);

/* Whether the slots, taken together, lead to the stack that the thread has. `depth` is the depth
 * that the encoder reached with them. */
bool slot_check_stack(const struct slot_check *check, uint32_t depth, const struct live_file *live,
                      uint64_t thread_offset, const struct live_thread *thread);

/* Returns the address of the function or zone that a slot enters or lists as open, or 0. */
uint64_t slot_check_address(uint64_t slot);

#endif
