/* Starts and ends recording, for the process and for each thread, starts it over in a forked child,
 * and follows the modules that are loaded. For the program's threads. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_LIFECYCLE_H
#define RUNTIME_HOOKS_LIFECYCLE_LIFECYCLE_H

#include "runtime/record/this_thread.h"
#include "runtime/state/hook_mode.h"

/* The first is called when the runtime has been loaded, and the second after the destructors of all
 * other code. */
void lifecycle_begin(void);
void lifecycle_finish(void);

/* Takes the place of lifecycle_begin if trace-ctl has loaded the runtime. That then does nothing
 * until lifecycle_attach. */
void lifecycle_begin_withdrawn(void);
bool lifecycle_is_injected(void);

/* While this holds, the runtime's state may vanish at any moment. Safe anywhere. */
bool lifecycle_is_withdrawn(void);

/* Starts recording with these variables in the place of the environment, as part of this run or of
 * a new one for 0. With signals blocked. False if the trace could not be opened. */
bool lifecycle_attach(char **variables, uint64_t run_id);

/* Lists the module at this address, which has just been loaded, and starts recording. */
void lifecycle_note_module(const void *address);

/* Gives hooks to the module at this address, or to all modules for NULL, if the settings ask for
 * that. No thread may be running their code yet. Returns whether the settings ask for any. */
bool lifecycle_hook_modules(const void *address);

/* Runs the runtime's own work for a module that is being loaded, so that no row has its time. */
void lifecycle_work_unseen(void (*function)(const void *), const void *argument);

/* Closes the file of the DLL at this address, which is being unloaded. */
void lifecycle_close_module(const void *address);

/* Does whatever is needed before the calling thread can record, which may be to start the whole
 * runtime. `code` is an address in the calling module, or 0. False if the thread is not to
 * record. */
bool lifecycle_prepare_thread(uint64_t code);

/* Makes sure that the module which holds this instrumented code is known. */
void lifecycle_learn_module(uint64_t code);

/* Whether the calling process has started a writer of its own. Safe anywhere. */
bool lifecycle_has_writer(void);

/* For before a fork or an exec, after which the process may give up the right to create files. It
 * starts the keeper, if one is needed, which creates them in its place. */
void lifecycle_provide_for_children(void);

/* Notes in the live file that the process is about to end on purpose without its exit handlers, or
 * that it has not ended after all. */
void lifecycle_note_leaving(bool is_leaving);

/* Adds an event to a trace that lifecycle_finish has already finished. */
void lifecycle_write_late_event(bool ends_handler);

/* Whether this is a forked child that has not started over yet. The answer is good only once the
 * settings have been read. */
ALWAYS_INLINE bool lifecycle_missed_fork(void)
{
    return hook_mode_now() == HOOK_MODE_FORKED;
}

/* Whether the calling thread keeps its frames up to date, and they are this process's own. */
ALWAYS_INLINE bool lifecycle_has_frames(void)
{
    uint32_t variant = ONCE(this_thread.variant);
    return variant != VARIANT_UNSTARTED && variant != VARIANT_OFF && variant != VARIANT_ASLEEP &&
           !lifecycle_missed_fork();
}

#endif
