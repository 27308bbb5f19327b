// Six million calls in a random order of sixteen functions: at least 3 MB in any encoding.
#include "../program.h"

#include <errno.h>
#include <stdint.h>

#define EACH(X)                                                                                    \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE(n)                                                                                  \
    static void work_##n(void)                                                                     \
    {                                                                                              \
        WORK();                                                                                    \
    }
#define LIST(n) work_##n,

EACH(DEFINE)

static void (*const functions[])(void) = {EACH(LIST)};

int main(void)
{
    uint64_t random = 1;
    errno = EDOM;
    for (int i = 0; i < 6000000; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        functions[random >> 60]();
    }
    puts(*(volatile int *)&errno == EDOM ? "done" : "errno changed");
    return 0;
}
