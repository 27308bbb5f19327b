/* A processor works on many short calls at once if none needs the result of another, as when each
 * waits for a cache miss of its own. Hooks take up the room that it needs for that, so such calls
 * may take thirty times as long as they do untraced.
 *
 * A call can overlap the next only by the work that is still in flight at its end, and a fence
 * waits for just that. So now and then a busy thread makes a trial, in which it times its fences.
 * If they keep waiting for much of the time, the trace marks the function, and reports give its
 * time as a range from zero. For the slow path. */
#ifndef RUNTIME_HOOKS_OVERLAP_H
#define RUNTIME_HOOKS_OVERLAP_H

#include "runtime/record/recording.h"

/* A step that begins, goes on with or ends a trial, and turns the fence on or off. */
bool overlap_follow(struct recording *recording);

void overlap_end_pass(const struct recording *recording);

#endif
