/* Looks for damage in one thread's slots. They have no checksum, which would cost the hooks time,
 * but they must agree with each other and with the stack that the thread left. The encoder has the
 * checks that it needs for itself. One thread at a time. */
#ifndef TOOLS_ANALYSIS_RECOVER_SLOT_CHECK_H
#define TOOLS_ANALYSIS_RECOVER_SLOT_CHECK_H

#include "tools/analysis/read/live_file.h"

/* Fill in the first two members from where the trace stops, and leave the rest zero. */
struct slot_check {
    uint64_t epoch;
    uint32_t depth;

    uint64_t stamp; /* the latest in this epoch */
    bool is_suspended;
    /* An entry or exit has come since the stack was last listed. Until one does, the thread may
     * have frames that its slots do not show. */
    bool has_call;
    struct buffer entered; /* the addresses of the open frames that these slots entered */
};

void slot_check_deinit(struct slot_check *check);

/* Whether the slot can follow those so far. A lack of memory shows in `entered`. */
bool slot_check_next(struct slot_check *check, uint64_t slot);

/* Whether all the slots lead to the thread's stack. `depth` is what the encoder made of them. */
bool slot_check_stack(const struct slot_check *check, uint32_t depth, const struct live_file *live,
                      uint64_t thread_offset, const struct live_thread *thread);

/* The function or zone that a slot enters or lists, or 0. */
uint64_t slot_check_address(uint64_t slot);

#endif
