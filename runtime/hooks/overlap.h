/* A processor works on many short calls at once if none needs the result of another, as when each
 * waits for a cache miss of its own. Hooks take up the room that it needs for that, so such calls
 * may take thirty times as long as they do untraced.
 *
 * Some overlap remains, and a fence ends it. So now and then a busy thread makes a trial: it times
 * a hundred events without fences, and a hundred with. If the fences keep costing far more than
 * their own time, the trace marks the function, and reports give its time as a range from zero. For
 * the slow path. */
#ifndef RUNTIME_HOOKS_OVERLAP_H
#define RUNTIME_HOOKS_OVERLAP_H

#include "runtime/record/recording.h"

/* A step that begins, goes on with or ends a trial, and turns the fence on or off. */
bool overlap_follow(struct recording *recording);

void overlap_end_pass(const struct recording *recording);

#endif
