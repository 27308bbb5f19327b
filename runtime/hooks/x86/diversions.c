#include "runtime/hooks/x86/diversions.h"

#include "runtime/platform/lasting.h"

LASTING struct diversions diversions;

uint64_t diversions_wait_in(uint64_t function, const uint64_t *arguments)
{
    const uint64_t *a = arguments;
    return ((uint64_t(*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                         uint64_t))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}
