// daemon() ends the parent by _exit. The child moves, and its trace stays in the first directory.
//: before mkdir elsewhere
//: traces 2
//: path main 1
//: path main;before 5
//: path main;serve 100000
#include "../program.h"

#include <unistd.h>

NOINLINE static void before(void)
{
    WORK();
}
NOINLINE static void serve(void)
{
    WORK();
}

int main(void)
{
    for (int i = 0; i < 5; i++)
        before();
    CHECK(daemon(1, 1) == 0 && chdir("elsewhere") == 0);
    for (int i = 0; i < 100000; i++)
        serve();
    puts("served");
    return 0;
}
