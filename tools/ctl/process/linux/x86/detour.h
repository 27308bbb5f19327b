/* A detour has a stopped thread make one or two system calls, and return to where it stood with the
 * sum of their results. It needs no tracer, and one change of registers starts it, so it is safe
 * whenever we end. Its code goes into the unused end of the vDSO. For this folder. */
#ifndef TOOLS_CTL_PROCESS_LINUX_X86_DETOUR_H
#define TOOLS_CTL_PROCESS_LINUX_X86_DETOUR_H

#include <sys/socket.h>
#include <sys/user.h>

#include "tools/ctl/process/linux/system_call.h"

/* With the second result the kernel starts a call again, unless a signal handler runs first. The
 * call then fails with EINTR, as it would have without us. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514 };

enum { DETOUR_ARGUMENTS = 5 };

/* A thread that has stopped at the end of a system call. */
struct call {
    pid_t id;
    struct user_regs_struct registers;
    bool is_32_bit;
    int number;
    int64_t result;
    uint64_t arguments[DETOUR_ARGUMENTS];
};

/* This goes onto the thread's stack. The code knows the offsets. */
struct detour {
    uint64_t sum, number;
    uint64_t second_sum;          /* a second call follows if the first brings the sum to this */
    uint64_t second_arguments[2]; /* its second and third */
    uint64_t arguments[DETOUR_ARGUMENTS]; /* the program's own */
    uint64_t pc;
    /* For the calls to point at. */
    uint64_t piece[2];
    struct msghdr messages[2];
};

bool call_read(struct call *call, pid_t id);
bool call_read_memory(pid_t id, uint64_t address, void *to, size_t bytes);

/* The value of an entry of the auxiliary vector, or 0. */
uint64_t call_auxiliary(const struct call *call, uint64_t type);

/* Where the thread will have its `struct detour`. */
uint64_t detour_address(const struct call *call);

/* The caller fills in what the second call needs, and what the arguments point at. */
bool detour_begin(const struct call *call, struct detour *detour,
                  const uint64_t arguments[DETOUR_ARGUMENTS]);

/* If the thread stands at a detour's call, this returns it to the program with the sum so far.
 * Returns false if that call has failed or found the end of its input. */
bool detour_end(struct call *call);

#endif
