/* The functions of probes.h, on processors other than x86. */
#include "runtime/hooks/probes.h"

#include "runtime/hooks/not_x86/forward.h"

#define APART __attribute__((noinline))
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

FORWARD(APART, probe_enter, trace_hook_enter_at)
FORWARD(APART, probe_exit, trace_hook_exit_at)

ALWAYS_INLINE uint64_t work(uint64_t value, uint64_t steps)
{
    for (; steps; steps--) {
        value = value * value + 1;
        OPAQUE(value);
    }
    return value;
}

uint64_t probe_plain(uint64_t value, uint64_t steps)
{
    return work(value, steps);
}

#define HOOKED_PROBE(name)                                                                         \
    uint64_t name(uint64_t value, uint64_t steps)                                                  \
    {                                                                                              \
        probe_enter((void *)(name), __builtin_return_address(0));                                  \
        value = work(value, steps);                                                                \
        probe_exit((void *)(name), __builtin_return_address(0));                                   \
        return value;                                                                              \
    }

HOOKED_PROBE(probe_timed)
HOOKED_PROBE(probe_untimed)

/* There are no bare hooks here. */
probe probe_bare_timed __attribute__((alias("probe_timed")));
probe probe_bare_untimed __attribute__((alias("probe_untimed")));
probe probe_patched_timed __attribute__((alias("probe_timed")));
probe probe_patched_untimed __attribute__((alias("probe_untimed")));

/* Nor are there taps. */
probe probe_tapped __attribute__((alias("probe_plain")));
probe probe_tapped_timed __attribute__((alias("probe_timed")));
probe probe_diverted __attribute__((alias("probe_plain")));

APART static void note_caller_sp(volatile uint64_t *sp)
{
    *sp = CPU_CALLER_SP();
}

void probe_repeat(probe *function, uint64_t steps, uint64_t calls, uint64_t *caller_sp)
{
    note_caller_sp(caller_sp);
    for (uint64_t value = 3; calls; calls--) {
        value = function(value, steps);
        OPAQUE(value);
    }
}
