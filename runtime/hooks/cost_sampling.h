/* A thread's part in state/cost_samples.h. For the slow path, at hooks that can be restarted. */
#ifndef RUNTIME_HOOKS_COST_SAMPLING_H
#define RUNTIME_HOOKS_COST_SAMPLING_H

#include "runtime/record/recording.h"

/* These come just after recording_begin, and at the end of the same pass. */
void cost_sampling_begin_pass(const struct recording *recording, const struct hook_call *call);
void cost_sampling_end_pass(const struct recording *recording);

#endif
