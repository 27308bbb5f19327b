/* The constructor of trace::zone in Microsoft's ABI, where it returns its object. */
#include <trace/trace.h>

void *trace_zone_construct(void *zone, const char *name);

void *trace_zone_construct(void *zone, const char *name)
{
    trace_zone_begin(name);
    return zone;
}
