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
    bool is_skipped; /* its code is not about to change */
};

/* Set `remote`, and leave the rest zero. */
struct patches {
    struct remote *remote;
    struct buffer modules; /* of struct patched_module */
};

/* Does all that can be done while the threads run. */
bool patches_read(struct patches *patches, uint64_t module_list);
void patches_deinit(struct patches *patches);

/* The rest is for while all threads are held. This prepares the new code, and skips each module
 * that is not as it was built. Returns how many functions get hooks. */
uint64_t patches_apply(struct patches *patches);

/* The same for undoing. A module that has been unloaded is left alone. */
void patches_revert(struct patches *patches);

/* Where a thread that stands at `pc` must go before the patches are written, and before and
 * after they are undone. */
uint64_t patches_place_with_hooks(const struct patches *patches, uint64_t pc);
uint64_t patches_place_without_hooks(const struct patches *patches, uint64_t pc);

/* Writes what patches_apply or patches_revert has prepared. */
bool patches_write(struct patches *patches);

bool patches_hold_trampoline(const struct patches *patches, uint64_t pc);

#endif
