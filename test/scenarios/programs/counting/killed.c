// Fused calls that are still in the live file count like any others.
//: environment TRACE_TINY_TIME=1ms
//: status -9
#include "tiny.h"

#include <signal.h>

int main(void)
{
    EXPECT("path main %d", 1);
    EXPECT_ROUNDS("main", 2 * WARMING_ROUNDS);
    make_rounds(2 * WARMING_ROUNDS);
    return raise(SIGKILL);
}
