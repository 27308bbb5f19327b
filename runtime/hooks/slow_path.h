/* The slow path, which can record any hook call, and does all that is rare: starting a thread,
 * repairing its stack, and asking the writer about a function. The fast paths handle only the
 * common events, and leave the rest to this. For the hooks and the functions of trace.h. */
#ifndef RUNTIME_HOOKS_SLOW_PATH_H
#define RUNTIME_HOOKS_SLOW_PATH_H

#include "runtime/record/recording.h"
#include "runtime/stack/locate.h"
#include "runtime/state/policy.h"

void slow_path_record(const struct hook_call *call);

/* Runs a step as in recording.h, again and again until it succeeds or the thread turns out not to
 * record. It moves to a spare stack if the caller's may be too small. */
void slow_path_run(bool (*step)(struct recording *, const struct hook_call *),
                   const struct hook_call *call);

/* Calls lifecycle_learn_module on a spare stack, for a hook that may have little stack left. */
void slow_path_learn_module(uint64_t code);

/* A step that finds where a call belongs, and ends the frames that were abandoned above that. */
bool slow_path_settle(struct recording *recording, const struct hook_call *call,
                      struct placement *place);

/* A step for a bare exit, which puts its frame on top if it has one, and records no more. */
bool slow_path_find_frame(struct recording *recording, const struct hook_call *call);

/* Whether a signal's frame lies between this call and the thread's top frame. */
bool slow_path_is_in_handler(const struct hook_call *call);

/* Counts an exit that has no frame, unless the thread's earlier frames are known to be missing. */
void slow_path_count_stray_exit(const struct recording *recording);

/* For a dormant process. True if this hook call cannot be removed, or the writer has already
 * tried. */
ALWAYS_INLINE bool stays_while_dormant(const struct hook_call *call)
{
    return is_tail_exit(call) || policy_of(call->site | POLICY_DORMANT_SITE_BIT) != POLICY_UNKNOWN;
}

/* The same, for a hook call in a function that is dropped. */
ALWAYS_INLINE bool is_dropped_for_good(const struct hook_call *call)
{
    return is_tail_exit(call) || policy_of(call->site | POLICY_SITE_BIT) != POLICY_UNKNOWN;
}

/* A cache of calls that push arguments on the stack. An entry is the call's return address,
 * followed by 16 bits for how many bytes it was seen to push. */
enum { ARGUMENT_SITES = 4096 };
extern _Atomic uint64_t argument_sites[ARGUMENT_SITES];

ALWAYS_INLINE uint64_t argument_bytes(uint64_t call_site)
{
    uint64_t entry =
        atomic_load_explicit(&argument_sites[call_site % ARGUMENT_SITES], memory_order_relaxed);
    return entry >> 16 == call_site ? (uint16_t)entry : 0;
}

#endif
