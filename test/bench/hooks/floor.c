// Hooks that only read the TSC: the least that any tracer which times every call can cost.
#include "hooks.h"

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
}
