// Functions that realign their stack, for which GCC keeps a copy of the return address.
//: path main 1
//: path main;aligned_and_variable 40
//: path main;aligned_and_variable;aligned 40
//: path main;aligned_and_variable;aligned;leaf 40
//: path main;aligned_and_variable;leaf 40
//: path main;leaf 40
#include "../program.h"

NOINLINE static void leaf(void)
{
    WORK();
}

NOINLINE static void aligned(void)
{
    _Alignas(256) char line[256];
    leaf();
    KEEP(line);
}

NOINLINE static void aligned_and_variable(size_t bytes)
{
    _Alignas(64) char line[64];
    char array[bytes];
    aligned();
    leaf();
    KEEP(line);
    KEEP(array);
}

int main(void)
{
    for (size_t i = 1; i <= 40; i++) {
        aligned_and_variable(i * 16);
        leaf();
    }
    return 0;
}
