/* trace_fiber_switch, by which a program tells which of its fibers is about to run. */
#include <trace/trace.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/stack/fibers.h"

void trace_fiber_switch(const void *fiber)
{
    if (this_thread.variant != VARIANT_OFF && lifecycle_prepare_thread(0))
        recording_between(fibers_switch_by_name, (uintptr_t)fiber);
}
