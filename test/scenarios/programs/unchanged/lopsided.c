// One function takes all the time.
#include "../program.h"

NOINLINE static void heavy(void)
{
    sleep_ns(MS);
    burn_cpu_ns(60 * MS);
    WORK();
}

NOINLINE static void light(void)
{
    WORK();
}

int main(void)
{
    light();
    heavy();
    light();
    return 0;
}
