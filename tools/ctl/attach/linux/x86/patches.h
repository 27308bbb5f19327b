/* Writes the patches that the runtime has planned, undoes them, and tells where a thread that
 * stands in the way has to go. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_PATCHES_H
#define TOOLS_CTL_ATTACH_LINUX_X86_PATCHES_H

#include "core/format/attach_block.h"
#include "tools/ctl/attach/linux/x86/remote.h"

struct patched_module {
    struct attach_module layout;
    struct buffer patches, origins;
    struct buffer copies; /* of struct origin, for the instructions that move, by their origin */
    struct buffer code;
    size_t first_byte, end_byte; /* of the code that changes */
    bool is_prepared;
    bool is_skipped; /* its code is not about to change */
};

/* Set all but `modules`. */
struct patches {
    struct remote *remote;
    bool is_undoing;
    struct buffer modules; /* of struct patched_module */
};

/* Does all that can be done while the threads run. */
bool patches_read(struct patches *patches, uint64_t module_list);
void patches_deinit(struct patches *patches);

/* Works out the program's new code ahead, since that is never unloaded. Nothing else may be
 * changing it. */
void patches_prepare_program(struct patches *patches);

/* The rest is for while all threads are held. This works out the new code of the other modules, and
 * skips each that is not as expected. Returns how many functions the patches belong to. */
uint64_t patches_prepare(struct patches *patches);

/* Where a thread that stands at `pc` must go before the patches are written, and before and
 * after they are undone. */
uint64_t patches_place_with_hooks(const struct patches *patches, uint64_t pc);
uint64_t patches_place_without_hooks(const struct patches *patches, uint64_t pc);

bool patches_write(struct patches *patches);

bool patches_hold_trampoline(const struct patches *patches, uint64_t pc);

#endif
