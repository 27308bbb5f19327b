// longjmp lands in the middle of a recursion, whose frames all look alike.
//: path main 1
//: path main;descend 100
//: path main;descend;descend 100
//: path main;descend;descend;descend 100
//: path main;descend;descend;descend;descend 100
//: path main;descend;descend;recover 50
//: path main;descend;resume 100
#include "../program.h"

#include <setjmp.h>

static jmp_buf on_error;
static int round_number;

NOINLINE static void recover(void)
{
    WORK();
}
NOINLINE static void resume(void)
{
    WORK();
}

NOINLINE static void descend(int depth)
{
    if (depth == 4)
        longjmp(on_error, 1);
    if (depth == 2) {
        if (setjmp(on_error)) {
            if (round_number % 2)
                recover();
            return;
        }
    }
    descend(depth + 1);
    resume();
}

int main(void)
{
    for (round_number = 0; round_number < 100; round_number++)
        descend(1);
    return 0;
}
