// A handler interrupts a call at each instruction of its hooks in turn. The slot that the hook is
// about to fill then gets the very value that it had a lap of the ring ago: from the handler's
// first event, or, with LONG_HANDLER, from one that comes a whole lap later. With SAME_SITE, the
// handler's call looks like one of the program's to the quick test.
//: environment TRACE_TINY=count TRACE_TINY_TIME=1ms
//: path main 1
//: never spin;spin
//: other-paths-allowed
#include "../program.h"

#include <signal.h>
#include <string.h>
#include <trace/trace.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100, INSTRUCTIONS = 100, RING_SLOTS = 1 << 19 };
#ifdef LONG_HANDLER
enum { ROUNDS = 1, LEAVES = RING_SLOTS + 100 };
#else
enum { ROUNDS = 30, LEAVES = 0 };
#endif

static volatile long steps_left, spins, leaves, interruptions;

NOINLINE static void spin(void)
{
    spins++;
}
NOINLINE static void leaf(void)
{
    leaves++;
}

NOINLINE static void interruption(void)
{
    for (int i = 0; i < LEAVES; i++)
        leaf();
}

PLAIN static void call(void (*volatile function)(void))
{
    function();
    WORK();
}

// A trap would kill the process once a system call has blocked signals.
PLAIN static void on_step(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(number == info->si_signo);
    if (--steps_left > 0 && memcmp((const void *)registers[REG_RIP], "\x0f\x05", 2) != 0)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
#ifdef SAME_SITE
    call(leaf);
#else
    leaf();
    interruption();
#endif
    interruptions++;
}

PLAIN static void start_stepping(void)
{
    __asm__ volatile("pushf; .cfi_adjust_cfa_offset 8; orl %0, (%%rsp)\n"
                     "popf; .cfi_adjust_cfa_offset -8"
                     :
                     : "i"(TRAP_FLAG));
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
    for (int i = 0; i < 2 * RING_SLOTS; i++)
        call(i % 2 ? spin : leaf);
#ifndef SAME_SITE
    for (int i = 0; i < RING_SLOTS / 4; i++) {
        trace_zone_begin("filling");
        trace_zone_end();
    }
#endif
    for (int i = 0; i < ROUNDS * INSTRUCTIONS; i++) {
        steps_left = 1 + i % INSTRUCTIONS;
        for (start_stepping(); interruptions == i;)
            call(spin);
    }
    EXPECT("calls spin %ld", spins);
    EXPECT("calls leaf %ld", leaves);
    return 0;
}
