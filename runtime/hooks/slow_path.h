/* Records any hook call, however it came about. The fast paths do the same for the common ones. For
 * the hooks. */
#ifndef RUNTIME_HOOKS_SLOW_PATH_H
#define RUNTIME_HOOKS_SLOW_PATH_H

#include "runtime/record/recording.h"
#include "runtime/stack/locate.h"
#include "runtime/state/policy.h"

void slow_path_record(const struct hook_call *call);

/* Runs a step as in recording.h until it succeeds, or the thread turns out not to record. */
void slow_path_run(bool (*step)(struct recording *, const struct hook_call *),
                   const struct hook_call *call);

/* lifecycle_learn_module, for a hook that may have little stack left. */
void slow_path_learn_module(uint64_t code);

/* A step that finds where a call belongs, and ends the frames that were abandoned above that. */
bool slow_path_settle(struct recording *recording, const struct hook_call *call,
                      struct placement *place);

/* An exit that has no frame. That is to be expected above frames that are known to be missing. */
void slow_path_count_stray_exit(const struct recording *recording);

/* In a dormant process: true if there is no hook call to ask the writer about. */
ALWAYS_INLINE bool stays_while_dormant(const struct hook_call *call)
{
    return is_tail_exit(call) || policy_of(call->site | POLICY_DORMANT_SITE_BIT) != POLICY_UNKNOWN;
}

/* For a call of a dropped function: true if there is no hook call left to ask the writer about. */
ALWAYS_INLINE bool is_dropped_for_good(const struct hook_call *call)
{
    return is_tail_exit(call) || policy_of(call->site | POLICY_SITE_BIT) != POLICY_UNKNOWN;
}

/* Return addresses, each above 16 bits for the bytes that its call was seen to push. */
enum { ARGUMENT_SITES = 4096 };
extern _Atomic uint64_t argument_sites[ARGUMENT_SITES];

ALWAYS_INLINE uint64_t argument_bytes(uint64_t call_site)
{
    uint64_t entry =
        atomic_load_explicit(&argument_sites[call_site % ARGUMENT_SITES], memory_order_relaxed);
    return entry >> 16 == call_site ? (uint16_t)entry : 0;
}

#endif
