// A variable-length array lowers the stack pointer, and the end of its block raises it again.
//: path main 1
//: path main;scoped 50
//: path main;scoped;leaf 300
//: path main;scoped;inlinable 150
//: path main;scoped;inlinable;leaf 150
//: path main;nested 50
//: path main;nested;nested 50
//: path main;nested;nested;leaf 50
//: path main;nested;leaf 50
#include "../program.h"

NOINLINE static void leaf(void)
{
    WORK();
}

static void inlinable(size_t bytes)
{
    char array[bytes];
    leaf();
    KEEP(array);
}

NOINLINE static void scoped(size_t bytes)
{
    for (size_t i = 3; i > 0; i--) {
        {
            char array[bytes * i];
            leaf();
            KEEP(array);
        }
        leaf();
        inlinable(bytes);
    }
}

NOINLINE static void nested(size_t bytes, int levels)
{
    char array[bytes];
    if (levels > 1)
        nested(bytes / 2 + 1, levels - 1);
    leaf();
    KEEP(array);
}

int main(void)
{
    for (size_t i = 0; i < 50; i++) {
        scoped(1 + i * i * 40);
        nested(1 + i * 100, 2);
    }
    return 0;
}
