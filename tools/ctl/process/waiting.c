#include "tools/ctl/process/waiting.h"

#include "tools/platform/system.h"

uint64_t time_after(uint64_t start_ns, uint64_t duration_ns)
{
    return duration_ns > UINT64_MAX - start_ns ? UINT64_MAX : start_ns + duration_ns;
}

bool sleep_until(uint64_t monotonic_ns)
{
    system_sleep_until(monotonic_ns);
    return !system_was_interrupted();
}
