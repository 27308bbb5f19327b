// siglongjmp leaves a callback of qsort, past plain frames, and the same call is made again.
//: path main 1
//: path main;sort 100
//: path main;sort;compare 100
//: path main;after 1
#include "../program.h"

#include <setjmp.h>

static sigjmp_buf on_error;

static int compare(const void *a, const void *b)
{
    siglongjmp(on_error, a != b);
}
NOINLINE static void after(void)
{
    WORK();
}

NOINLINE static void sort(void)
{
    int values[8] = {0};
    qsort(values, 8, sizeof *values, compare);
}

int main(void)
{
    for (volatile int i = 0; i < 100; i++) {
        if (sigsetjmp(on_error, 1) == 0)
            sort();
    }
    after();
    return 0;
}
