/* Tells where the time of one single call went, by replaying its thread from the call's start to
 * its end. One thread at a time may use a profile, and not while a cursor is open on it. */
#ifndef TOOLS_ANALYSIS_CURSOR_CALL_PROFILE_H
#define TOOLS_ANALYSIS_CURSOR_CALL_PROFILE_H

#include "tools/analysis/cursor/event_cursor.h"

/* `call` is a span that an event cursor gave. The result has nothing but paths: first the call
 * itself as a root, and then its subtree. Their functions are indexes in `profile`. Only the chunks
 * that overlap the call are read. The caller destroys the result, which is NULL on failure. */
struct profile *profile_of_call(struct profile *profile, const struct profile_span *call,
                                struct profile_error *error);

#endif
