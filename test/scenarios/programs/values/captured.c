// Asks a capture what was allocated, or prints why it cannot tell.
#include "../program.h"

#include <trace/capture.h>

NOINLINE static void inner(void)
{
    KEEP(malloc(100));
}

NOINLINE static void outer(void)
{
    inner();
    KEEP(malloc(20));
}

int main(void)
{
    outer();
    trace_capture *capture = trace_capture_begin();
    KEEP(malloc(3));
    outer();
    inner();
    trace_capture_end(capture);
    outer();
    if (trace_capture_allocations(capture, NULL) < 0)
        return puts(trace_capture_error(capture));
    CHECK(trace_capture_allocations(capture, NULL) == 4);
    CHECK(trace_capture_allocated_bytes(capture, NULL) == 223);
    CHECK(trace_capture_allocations(capture, "inner") == 2);
    CHECK(trace_capture_allocated_bytes(capture, "outer") == 120);
    CHECK(trace_capture_allocations(capture, "absent") == -1);
}
