/* The C behind the hooks that trampolines call, one for each enum hook_kind. It uses no vector
 * register, and needs no aligned stack. */
#ifndef RUNTIME_HOOKS_X86_PATCHED_CALLS_H
#define RUNTIME_HOOKS_X86_PATCHED_CALLS_H

#include "runtime/record/frames.h"

/* `pushed` points at the hook's return address, which the trampoline's word follows. */
typedef void patched_call(const uint64_t *pushed, uint64_t fp);

patched_call patched_enter, patched_exit, patched_jump, patched_jump_to, patched_returned,
    patched_returned_and_called, patched_calling, patched_entered_and_called;

/* Runs a step that may call the system, with whatever that takes. Each system's folder has it. */
void patched_slowly(void (*step)(const struct hook_call *), const struct hook_call *call);

#endif
