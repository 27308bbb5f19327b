// Three functions that each call the other two, so that a round has every call on a path of its
// own. usage: branches DEPTH ROUNDS
#include "arguments.h"

static void first(int depth), second(int depth), third(int depth);

#define BRANCH(name, left, right)                                                                  \
    static __attribute__((noinline)) void name(int depth)                                          \
    {                                                                                              \
        if (depth > 1) {                                                                           \
            left(depth - 1);                                                                       \
            right(depth - 1);                                                                      \
        }                                                                                          \
    }

BRANCH(first, second, third)
BRANCH(second, third, first)
BRANCH(third, first, second)

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (int round = count_argument(argv[2]); round > 0; round--)
        first(count_argument(argv[1]));
    return 0;
}
