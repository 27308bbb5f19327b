/* Takes all hook calls out of the code while a process is dormant, a function at a time as they
 * first run, and puts them back. For the writer.
 *
 * Nobody waits inside the code when that happens again, so it treats only modules that cannot be
 * unloaded unannounced. */
#ifndef RUNTIME_PATCH_DORMANCY_H
#define RUNTIME_PATCH_DORMANCY_H

#include "runtime/state/modules.h"

/* For the hook call that returns to `site`, while its thread waits. If it has to stay, the policy
 * table says so. */
void dormancy_remove_hooks_near(uint64_t site);

void dormancy_restore_hooks(void);
void dormancy_remove_hooks_again(void);

/* It is about to be unloaded. */
void dormancy_forget_module(struct module *module);

#endif
