// Frees a block while recording is paused.
#include "../program.h"

#include <trace/trace.h>

int main(void)
{
    void *block = malloc(100);
    KEEP(block);
    trace_stop();
    free(block);
    trace_start();
    KEEP(malloc(200));
}
