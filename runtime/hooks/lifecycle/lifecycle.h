/* Starts and ends recording, for the process and for each thread, and starts it over in a forked
 * child. For the hooks. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_LIFECYCLE_H
#define RUNTIME_HOOKS_LIFECYCLE_LIFECYCLE_H

#include "runtime/state/hook_mode.h"

/* When the runtime has been loaded, and when all other code has had its destructors. */
void lifecycle_begin(void);
void lifecycle_finish(void);

/* Lists the module at this address, which has just been loaded, and starts recording. */
void lifecycle_note_module(const void *address);

/* For an address in a DLL that is being unloaded. */
void lifecycle_close_module(const void *address);

/* False if this thread has no record, or is not to use it. `code` is an address in the calling
 * module, or 0. */
bool lifecycle_prepare_thread(uint64_t code);

/* Makes sure that the module which holds this instrumented code is known. */
void lifecycle_learn_module(uint64_t code);

/* Whether the calling process has started a writer of its own. Safe anywhere. */
bool lifecycle_has_writer(void);

/* Before a fork or an exec, after which the process may give up the right to create files. */
void lifecycle_provide_for_children(void);

/* The process is about to end without its exit handlers, or has not done so after all. */
void lifecycle_note_leaving(bool is_leaving);

void lifecycle_write_late_event(void);

/* For a thread that has been recording. */
ALWAYS_INLINE bool lifecycle_missed_fork(void)
{
    return hook_mode_now() == HOOK_MODE_FORKED;
}

#endif
