/* The C behind the hooks of taps, and how it finds the program's registers. Like the other hooks of
 * trampolines it uses no vector register, so those still hold what the program has put there. */
#ifndef RUNTIME_HOOKS_X86_TAP_CALLS_H
#define RUNTIME_HOOKS_X86_TAP_CALLS_H

#include "core/hooking/plan.h"
#include "runtime/functions/taps.h"
#include "runtime/hooks/x86/patched_calls.h"

patched_call patched_arguments, patched_result, patched_diverted;

/* By a register's number, how many words below the hook's return address it has been saved.
 * patched_hooks.S defines it. */
extern const uint8_t saved_register_words[REGISTER_R9 + 1] INTERNAL;

ALWAYS_INLINE uint64_t *saved_register(const uint64_t *pushed, unsigned number)
{
    return (uint64_t *)pushed - saved_register_words[number];
}

ALWAYS_INLINE const struct tap *tap_of(const uint64_t *pushed)
{
    return taps_by_number[pushed[1] / TAP_UNIT];
}

/* Where the function's return address lies. */
ALWAYS_INLINE const uint64_t *tap_stack(const uint64_t *pushed)
{
    return pushed + 1 + HOOK_PUSHED_BYTES / sizeof *pushed + pushed[1] % TAP_DEPTHS;
}

#endif
