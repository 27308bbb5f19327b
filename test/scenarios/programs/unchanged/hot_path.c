// A linked program that asserts on its library calls. With an argument it makes one more in a loop.
//: flags -fno-builtin
//: environment TRACE_LIBRARY_CALLS=1
//: path main 1
//: path main;hot 2
//: path main;hot;memchr 200
//: path main;hot;malloc 100
#include "../program.h"

#include <string.h>
#include <trace/capture.h>

NOINLINE static void hot(const char *text, int allocates, int measures)
{
    for (int i = 0; i < 100; i++) {
        KEEP(memchr(text, 'x', 2));
        if (allocates)
            free(malloc(8));
        if (measures)
            KEEP(strlen(text));
    }
}

int main(int argc, char **argv)
{
    for (int allocates = 0; allocates < 2; allocates++) {
        trace_capture *capture = trace_capture_begin();
        hot(argv[0], allocates, argc > 1);
        trace_capture_end(capture);
        CHECK(trace_capture_calls(capture, "hot/malloc") == 100L * allocates);
        CHECK(trace_capture_calls(capture, "calloc") == 0);
        CHECK(trace_capture_calls(capture, "mallocc") == -1);
        trace_capture_destroy(capture);
    }
    return 0;
}
