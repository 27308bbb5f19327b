/* A detour has a stopped thread make one or two system calls, and return to where it stood with the
 * sum of their results. It needs no tracer, and one change of registers starts it, so it is safe
 * whenever we end. Its code goes into the unused end of the vDSO. For this folder. */
#ifndef TOOLS_CTL_PROCESS_LINUX_DETOUR_H
#define TOOLS_CTL_PROCESS_LINUX_DETOUR_H

#include "tools/ctl/process/linux/system_call.h"

/* With these results the kernel starts a call again. With the last, a signal handler that runs
 * first makes the call fail with EINTR, as it would have without us. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513, ERESTARTNOHAND = 514 };

enum { DETOUR_ARGUMENTS = 5, DETOUR_CODE_BYTES = 96, MOST_REGISTERS = 34 };

/* A thread that has stopped, mostly at the end of a system call. */
struct call {
    pid_t id;
    uint64_t registers[MOST_REGISTERS]; /* as ptrace has them */
    bool is_32_bit;
    int number; /* negative outside a call */
    int64_t result;
    uint64_t arguments[DETOUR_ARGUMENTS], sp;
    struct call_note *note;
};

/* This goes onto the thread's stack. The code knows the offsets. It repeats a call that fails with
 * ERESTARTSYS, which a recvmmsg that was cut short leaves as its socket's error. */
struct detour {
    uint64_t sum, number;
    uint64_t second_sum;          /* a second call follows if the first brings the sum to this */
    uint64_t second_arguments[2]; /* its second and third */
    uint64_t arguments[DETOUR_ARGUMENTS]; /* the program's own */
    uint64_t pc;
    uint8_t room[128]; /* for the calls to point at */
};

bool call_read_memory(pid_t id, uint64_t address, void *to, size_t bytes);
bool call_write_memory(pid_t id, uint64_t address, const void *from, size_t bytes);

/* The value of an entry of the auxiliary vector, or 0. */
uint64_t call_auxiliary(const struct call *call, uint64_t type);

/* Returns the code's address in the process, or 0 if there is no room for it. */
uint64_t detour_place_code(const struct call *call, const uint8_t code[DETOUR_CODE_BYTES]);

/* Returns how far `pc` lies behind the start of that code, or DETOUR_CODE_BYTES if it is not among
 * its first `most_bytes`. */
uint64_t detour_offset(pid_t id, uint64_t pc, const uint8_t code[DETOUR_CODE_BYTES],
                       uint64_t most_bytes);

/* Each processor's call.c has the rest, and system_call_leave_detour and system_call_is_starting.
 */

bool call_read(struct call *call, pid_t id, struct call_note *note);

/* Makes sure that the thread comes from the call, and not from a signal handler that has ended it.
 */
bool call_confirm(struct call *call);

/* Has a call that has failed with EINTR made again. Returns false if that must wait until the
 * thread is resumed with no handler to run, and `is_resumed` is false. */
bool call_restart(struct call *call, bool is_resumed);

/* Where the thread will have its `struct detour`. */
uint64_t detour_address(const struct call *call);

/* The caller fills in what the second call needs, and what the arguments point at. */
bool detour_begin(const struct call *call, struct detour *detour,
                  const uint64_t arguments[DETOUR_ARGUMENTS]);

/* If the thread stands at a detour's call, this returns it to the program with the sum so far.
 * Returns false if that call has failed or found the end of its input. */
bool detour_end(struct call *call);

#endif
