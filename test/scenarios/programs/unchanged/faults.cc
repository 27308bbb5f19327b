// An instruction that has moved to a trampoline faults. With an argument that ends the program, and
// otherwise the handler throws an exception, which the function itself catches.
//: flags -fnon-call-exceptions
//: path main 1
//: path main;load 3
//: path main;load_or_default 3
#include "../program.h"

#include <csignal>

NOINLINE static void on_fault(int number)
{
    throw number;
}

NOINLINE int load(const volatile int *pointer)
{
    return *pointer; // NOLINT(clang-analyzer-core.NullDereference): it is meant to fault
}

NOINLINE int load_or_default(const volatile int *pointer)
{
    try {
        return *pointer;
    } catch (int) {
        return 7;
    }
}

int main(int argc, char **)
{
    static const volatile int *volatile nowhere;
    struct sigaction action = {};
    action.sa_handler = argc > 1 ? SIG_DFL : on_fault;
    action.sa_flags = SA_NODEFER;
    CHECK(sigaction(SIGSEGV, &action, nullptr) == 0);
    int total = 0;
    for (int i = 0; i < 3; i++) {
        try {
            total += load(nowhere);
        } catch (int) {
            total += load_or_default(nowhere);
        }
    }
    CHECK(total == 21);
}
