/* Probes are small functions that call the hooks as a compiler's code would, so that overhead.c can
 * time them. Each does a number of steps of arithmetic on a value. probe_plain has no hooks. */
#ifndef RUNTIME_HOOKS_PROBES_H
#define RUNTIME_HOOKS_PROBES_H

#include <stdint.h>

typedef uint64_t probe(uint64_t value, uint64_t steps);

probe probe_plain, probe_timed, probe_untimed, probe_bare_timed, probe_bare_untimed;
probe probe_patched_timed, probe_patched_untimed;
/* These have tap 0: by itself, with the hooks of a timed call, and to be diverted. */
probe probe_tapped, probe_tapped_timed, probe_diverted;

/* Calls a probe so many times. It first stores the stack pointer that it calls from, so that the
 * hooks find their parent. */
void probe_repeat(probe *function, uint64_t steps, uint64_t calls, uint64_t *caller_sp);

#endif
