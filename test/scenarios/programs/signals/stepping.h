// A signal that comes after a chosen number of instructions, by the trap flag of x86.
#ifndef SCENARIOS_STEPPING_H
#define SCENARIOS_STEPPING_H

#include "../program.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

static volatile long steps_left;

// The program defines this. It runs inside the handler.
PLAIN static void interrupt(void);

// It stops early at a system call, since a trap would kill a process that has blocked signals.
PLAIN static void on_step(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(number == info->si_signo);
    if (--steps_left > 0 && memcmp((const void *)registers[REG_RIP], "\x0f\x05", 2) != 0)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    interrupt();
}

PLAIN static void interrupt_after(long steps)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
    steps_left = steps;
    __asm__ volatile("pushf; .cfi_adjust_cfa_offset 8; orl %0, (%%rsp)\n"
                     "popf; .cfi_adjust_cfa_offset -8"
                     :
                     : "i"(TRAP_FLAG)
                     : "memory");
}

#endif
