/* Ends recording when something goes wrong, and lets the program run on untraced. Any thread with
 * signals blocked. */
#ifndef RUNTIME_STATE_FAILURE_H
#define RUNTIME_STATE_FAILURE_H

#include "runtime/state/this_process.h"

/* Marks the trace as incomplete, and tells the user "cannot ACTION OBJECT: REASON". Only the first
 * failure of a process is told. */
void recording_fail(const char *action, const char *object, const char *reason);

#endif
