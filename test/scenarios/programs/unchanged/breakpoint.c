// Stops for a debugger, and then calls a function whose prologue has only four bytes.
#include "../program.h"

#include <signal.h>

static int number;

NOINLINE static int take_ticket(void)
{
    return ++number;
}

int main(void)
{
    CHECK(raise(SIGTRAP) == 0);
    CHECK(take_ticket() == 1);
    CHECK(take_ticket() == 2);
    return 0;
}
