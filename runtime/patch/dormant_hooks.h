/* Under TRACE_PAUSED=dormant, removes all hook calls while nothing records, and puts them back when
 * something does. Each function loses its hook calls when it first runs. For the writer.
 *
 * No thread waits inside the code when the calls are put back or removed again. So only those
 * modules are patched that cannot be unloaded without telling the runtime first. */
#ifndef RUNTIME_PATCH_DORMANT_HOOKS_H
#define RUNTIME_PATCH_DORMANT_HOOKS_H

#include "runtime/patch/patcher.h"

/* Patches the function around the hook call that returns to `site`, while its thread waits. The
 * site is noted in the policy table, so that it does not ask again if it has to stay. */
void dormant_hooks_remove_near(struct patcher *patcher, uint64_t site);

/* These two work on all the functions that dormant_hooks_remove_near has patched. */
void dormant_hooks_restore(struct patcher *patcher);
void dormant_hooks_remove_again(struct patcher *patcher);

/* Call it before the module is unloaded. */
void dormant_hooks_forget_module(struct module *module);

#endif
