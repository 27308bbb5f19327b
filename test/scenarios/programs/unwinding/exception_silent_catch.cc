// A recursive function catches and returns at once, so the next hook is an exit.
//: path main 1
//: path main;descend 50
//: path main;descend;descend 50
//: path main;descend;descend;descend 50
//: path main;descend;descend;descend;descend 50
//: path main;descend;resume 50
//: path main;resume 50
#include "../program.h"

NOINLINE static void resume()
{
    WORK();
}

NOINLINE static void descend(int depth)
{
    if (depth == 4)
        throw depth;
    if (depth == 2) {
        try {
            descend(depth + 1);
        } catch (int) {
        }
        return;
    }
    descend(depth + 1);
    resume();
}

int main()
{
    for (int i = 0; i < 50; i++) {
        descend(1);
        resume();
    }
}
