// The file `counters`, which counted.c maps and keeps up to date until it is killed.
#ifndef SCENARIOS_COUNTERS_H
#define SCENARIOS_COUNTERS_H

enum { COUNTED_THREADS = 2, MOST_COUNTED_CALLS = 100000000 };

// One for each thread. `announced` rises before a call and `entered` inside it.
struct counter {
    _Alignas(64) volatile long announced;
    volatile long entered;
};

#endif
