// Hooks that count entries and print the total last: what every tracer's count is held against.
#include <stdatomic.h>
#include <stdio.h>

#include "hooks.h"

static atomic_ullong calls;

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
    atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
}

// The lowest priority runs after the workload's own destructors, whose calls count too.
__attribute__((destructor(101))) static void print_calls(void)
{
    printf("%llu\n", atomic_load(&calls));
}
