// Two fibers switch inside a tiny inlined function, so a fused hook is the first after each switch.
//: environment TRACE_TINY_TIME=1ms
//: path main 1
//: path fiber 1
#include "tiny.h"

#include <ucontext.h>

enum { SWITCHES = 60000, STACK_BYTES = 1 << 18 };

static ucontext_t contexts[2];
static char stack[STACK_BYTES];

INLINED void give_way(int from)
{
    swapcontext(&contexts[from], &contexts[!from]);
    twice(from);
}

static void fiber(void)
{
    for (int i = 0; i < SWITCHES; i++) {
        make_rounds(3);
        give_way(1);
    }
}

int main(void)
{
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], fiber, 0);
    for (int i = 0; i <= SWITCHES; i++) {
        give_way(0);
        make_rounds(2);
    }
    EXPECT_ROUNDS("main", 2 * (SWITCHES + 1));
    EXPECT_ROUNDS("fiber", 3 * SWITCHES);
    EXPECT("path main;give_way %d", SWITCHES + 1);
    EXPECT("path main;give_way;twice %d", SWITCHES + 1);
    EXPECT("path fiber;give_way %d", SWITCHES);
    EXPECT("path fiber;give_way;twice %d", SWITCHES);
    return 0;
}
