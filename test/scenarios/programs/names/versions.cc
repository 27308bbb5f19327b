// Captures know a function with several versions by its name, whether or not it was called.
//: calls scale 2
//: calls pick 1
#include <trace/trace.h>

static volatile float sink;

__attribute__((target_clones("avx2", "default"))) void scale()
{
    sink = sink * 2;
}

__attribute__((target("default"))) void pick()
{
    sink = 1;
}

__attribute__((target("sse2"))) void pick()
{
    sink = 2;
}

int main()
{
    trace_capture *idle = trace_capture_begin();
    trace_capture_end(idle);
    bool is_right = trace_capture_calls(idle, "scale") == 0;
    trace_capture *busy = trace_capture_begin();
    scale();
    scale();
    pick();
    trace_capture_end(busy);
    is_right &= trace_capture_calls(busy, "scale") == 2 && trace_capture_calls(busy, "pick") == 1;
    trace_capture_destroy(idle);
    trace_capture_destroy(busy);
    return !is_right;
}
