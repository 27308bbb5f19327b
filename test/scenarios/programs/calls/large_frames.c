// Instrumented frames as large as a fiber's whole stack.
//: path main 1
//: path main;huge 20
//: path main;huge;large 20
//: path main;huge;large;leaf 20
//: path main;huge;leaf 20
//: path main;leaf 20
#include "../program.h"

NOINLINE static void leaf(void)
{
    WORK();
}

NOINLINE static void large(void)
{
    char buffer[70000];
    leaf();
    KEEP(buffer);
}

NOINLINE static void huge(void)
{
    char buffer[2 << 20];
    large();
    leaf();
    KEEP(buffer);
}

int main(void)
{
    for (int i = 0; i < 20; i++) {
        huge();
        leaf();
    }
    return 0;
}
