/* The runtime's side of `trace-ctl attach` and `detach`, as far as all systems share it. The folder
 * of each system takes the steps in this order, and stops the threads where that is needed:
 *
 *   attach: attachment_begin, plan the hooks, write them, open_frames_record
 *   detach: attachment_end_trace, undo the hooks, withdraw, attachment_release
 *
 * To withdraw is to store PHASE_WITHDRAWN in lifecycle.phase, and then to zero each thread's
 * thread-local storage at a moment when the thread stands outside the runtime. */
#ifndef RUNTIME_ATTACH_ATTACHMENT_H
#define RUNTIME_ATTACH_ATTACHMENT_H

#include "runtime/writer/writer.h"

/* Why the runtime in this process cannot serve an attach, or NULL. */
const char *attachment_objection(const char *variables);

/* Starts to record, on a thread of the program that holds no lock. `variables` are settings in the
 * form NAME=VALUE, each with a NUL after it, and an empty one ends them. The trace joins the run
 * with that id, or begins a new one for 0. If this fails, messages_take_lines tells why. */
bool attachment_begin(const char *variables, uint64_t run_id);

/* Takes the place of attachment_begin in a process that records already. Its trace goes on after
 * the detach, and its runtime is not released. */
void attachment_add_hooks(const char *variables);

/* Makes the trace whole. For the writer. */
void attachment_end_trace(struct writer *writer);

/* Gives back the runtime's memory and files, after which attachment_begin works again. The writer
 * calls it in its last turn. */
void attachment_release(void);

#endif
