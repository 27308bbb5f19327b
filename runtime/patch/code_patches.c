#include "runtime/patch/code_patches.h"

#include <string.h>

#include "runtime/state/messages.h"

/* Applies the patches that lie within a page of the first with one system call, and returns the
 * first patch that is left. A byte that is not as expected stays, because someone else, such as a
 * debugger, has changed it. */
static const struct code_patch *apply_near(struct patcher *patcher, const struct code_patch *patch,
                                           const struct code_patch *end, bool removes)
{
    uint8_t code[OS_PAGE_BYTES + 1];
    uint64_t start = patch->address;
    size_t bytes = 0;
    for (; patch < end && patch->address >= start + bytes &&
           patch->address - start < (size_t)OS_PAGE_BYTES + (patch->address == start + bytes);
         patch++) {
        size_t at = patch->address - start;
        memcpy(code + bytes, (const uint8_t *)start + bytes, at + 1 - bytes);
        bytes = at + 1;
        if (code[at] == (removes ? patch->original : patch->disarmed))
            code[at] = removes ? patch->disarmed : patch->original;
    }
    if (memcmp(code, (const void *)start, bytes) != 0 &&
        !patcher_write(patcher, start, (struct span){code, bytes}) && !removes)
        message_post(TO_TRACE, "a hook call could not be put back, so calls are missing");
    return patch;
}

void code_patches_apply(struct patcher *patcher, const struct code_patch *patches, size_t count,
                        bool removes)
{
    for (size_t done = 0; done < count;)
        done = (size_t)(apply_near(patcher, patches + done, patches + count, removes) - patches);
}
