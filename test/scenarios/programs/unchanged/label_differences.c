// A computed goto adds a distance to a label. Each target is also reached from the code before it,
// and lies where a hook's jump would.
//: flags -fno-pie -no-pie
//: path main 1
//: other-paths-allowed
#include "../program.h"

static volatile int sum;

NOINLINE static void add_from(int first)
{
    static const int distances[] = {0, (int)(&&second - &&start), (int)(&&third - &&start),
                                    (int)(&&end - &&start)};
    goto *(&&start + distances[first]);
start:
    __asm__ volatile("incl (%0)" : : "r"(&sum) : "memory");
second:
    __asm__ volatile("incl (%0)" : : "r"(&sum) : "memory");
third:
    __asm__ volatile("incl (%0)" : : "r"(&sum) : "memory");
end:
    __asm__ volatile("");
}

int main(void)
{
    for (volatile int first = 0; first < 4; first++)
        add_from(first);
    CHECK(sum == 6);
    return 0;
}
