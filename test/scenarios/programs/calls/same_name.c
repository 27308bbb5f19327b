// Two static functions of one name, in two files of one program.
#ifdef SECOND
#define ENTRY second
#else
#define ENTRY first
#endif

#include "../program.h"

void first(int calls);
void second(int calls);

static void helper(void)
{
    WORK();
}

void ENTRY(int calls)
{
    while (calls--)
        helper();
}

#ifndef SECOND
int main(void)
{
    first(3);
    second(5);
    return 0;
}
#endif
