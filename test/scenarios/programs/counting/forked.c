// A child inherits code whose hook calls are gone, and must not count into its parent's trace.
//: environment TRACE_TINY_TIME=1ms
//: traces 2
//: path main 1
//: path main;in_child 1
#include "tiny.h"

#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void in_child(void)
{
    make_rounds(WARMING_ROUNDS + 7);
}

int main(void)
{
    make_rounds(WARMING_ROUNDS);
    pid_t child = fork();
    if (child == 0) {
        in_child();
        return 0;
    }
    make_rounds(5);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    EXPECT_ROUNDS("main", WARMING_ROUNDS + 5);
    EXPECT_ROUNDS("main;in_child", WARMING_ROUNDS + 7);
    return 0;
}
