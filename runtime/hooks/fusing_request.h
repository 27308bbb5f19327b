/* Has the hook calls of a function fused, once a thread finds itself at one that could be. The slow
 * path runs at the end of each stride, so it meets the busiest calls first, and code that is seldom
 * run is never analysed. For the slow path. */
#ifndef RUNTIME_HOOKS_FUSING_REQUEST_H
#define RUNTIME_HOOKS_FUSING_REQUEST_H

#include "runtime/record/recording.h"
#include "runtime/state/policy.h"

/* A step as in recording.h. The caller still has to record the call itself. */
bool fusing_request_consider(struct recording *recording, const struct hook_call *call,
                             enum policy policy);

#endif
