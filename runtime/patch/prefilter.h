/* Applies the filters to the program's functions before they first run, while the writer has
 * nothing else to do. Otherwise each costs its first caller two errands to the writer, and a
 * server's first requests wait for them all. Libraries are left to that, since they can be unloaded
 * meanwhile. */
#ifndef RUNTIME_PATCH_PREFILTER_H
#define RUNTIME_PATCH_PREFILTER_H

#include "runtime/state/modules.h"

/* Any thread. The module has announced itself, so its hooks are bound. */
void prefilter_offer(struct module *module);

/* For the writer: treats one function. False if there was none. */
bool prefilter_step(void);

#endif
