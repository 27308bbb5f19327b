// The two functions that -finstrument-functions calls. Each file here is one stand-in for a tracer,
// compiled apart from the workload so that the calls stay calls.
#ifndef BENCH_HOOKS_H
#define BENCH_HOOKS_H

void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site);

#endif
