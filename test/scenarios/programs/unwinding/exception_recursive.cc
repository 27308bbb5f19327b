// A recursive function catches what a deeper call of itself throws.
//: path main 1
//: path main;descend 50
//: path main;descend;descend 50
//: path main;descend;descend;descend 50
//: path main;descend;descend;descend;descend 50
//: path main;descend;descend;descend;descend;descend 50
//: path main;descend;descend;recover 50
//: path main;descend;descend;resume 50
//: path main;descend;resume 50
//: path main;resume 50
#include "../program.h"

NOINLINE static void recover()
{
    WORK();
}
NOINLINE static void resume()
{
    WORK();
}

NOINLINE static void descend(int depth)
{
    if (depth == 5)
        throw depth;
    try {
        descend(depth + 1);
    } catch (int) {
        if (depth != 2)
            throw;
        recover();
    }
    resume();
}

int main()
{
    for (int i = 0; i < 50; i++) {
        descend(1);
        resume();
    }
}
