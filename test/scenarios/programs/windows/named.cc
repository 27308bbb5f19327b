// Functions of each kind that a PDB names differently. With an argument, it ends by
// TerminateProcess. The tests know the lines.
#include "other_threads.h"

#ifndef ROUNDS
#define ROUNDS 3
#endif

// clang-format off
static int helper(int x) { return x + 1; }
namespace { int hidden(int x) { return helper(x) * 2; } }
namespace geo { int area(int x) { return x * x; } }
namespace geo { int area(double x) { return (int)x; } }
static int last(int x) { return x - 1; }
// clang-format on

int main(int argc, char **)
{
    int sum = 0;
    for (int i = 0; i < ROUNDS; i++)
        sum += hidden(i) + geo::area(i);
    sum += geo::area(2.0) + last(sum);
    if (argc > 1) {
        suspend_other_threads();
        TerminateProcess(GetCurrentProcess(), 0);
    }
    return sum == 0;
}
