/* Patches the functions that the filters leave out before they first run, while the writer has
 * nothing else to do. Otherwise each function makes its first caller wait for the writer twice,
 * which delays a server's first requests. Only the program itself is patched early, because a
 * library could be unloaded meanwhile. */
#ifndef RUNTIME_PATCH_EARLY_PATCHING_H
#define RUNTIME_PATCH_EARLY_PATCHING_H

#include "runtime/patch/patcher.h"

/* Any thread. Call it once a module has announced itself, because its hooks are bound by then. */
void early_patching_offer(struct module *module);

/* For the writer. Patches the next function, or returns false if none is left. */
bool early_patching_step(struct patcher *patcher);

#endif
