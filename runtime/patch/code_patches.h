/* Switches many hook calls off or on with few system calls. For the writer. */
#ifndef RUNTIME_PATCH_CODE_PATCHES_H
#define RUNTIME_PATCH_CODE_PATCHES_H

#include "runtime/patch/patcher.h"

void code_patches_apply(struct patcher *patcher, const struct code_patch *patches, size_t count,
                        bool removes);

#endif
