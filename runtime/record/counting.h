/* What a thread has to do beside its hooks once calls are only being counted. Under
 * TRACE_TINY=auto, it times an untimed call that turns out to be slow, and now and then it times
 * all calls for a moment, so that the writer notices a function which is no longer tiny. For the
 * hooks and the functions of trace.h. Steps return what recording.h describes. */
#ifndef RUNTIME_RECORD_COUNTING_H
#define RUNTIME_RECORD_COUNTING_H

#include "runtime/record/recording.h"

/* A step that comes before gaps_close, on a thread that follows the hook mode. */
bool counting_look(struct recording *recording);

/* Lets untimed calls take the fast paths again until the next beat, unless the thread is in the
 * middle of a series of fused sites. It comes after a pass that had counting_look. */
void counting_resume(void);

#endif
