/* What the sampler must know about a processor: its registers, its system calls, and how to get on
 * where unwind tables do not tell. Each processor's folder implements it. Any thread may call it.
 */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_MACHINE_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_MACHINE_H

#include <sys/types.h>

#include "core/base/buffer.h"

enum { REGISTER_COUNT = 32, NO_REGISTER = REGISTER_COUNT, KEPT_ARGUMENTS = 5 };

/* Registers go by their numbers in DWARF. */
struct machine {
    uint8_t word_bytes;
    uint8_t sp, fp;
    uint8_t link; /* where a call leaves its return address; NO_REGISTER for the stack */
    uint8_t arguments[KEPT_ARGUMENTS]; /* of a system call */
    uint64_t address_mask;             /* takes the signature off a return address */
    const char *const *system_calls;   /* names by number, of which some are NULL */
    const size_t *system_call_count;
};

struct registers {
    const struct machine *machine;
    uint64_t pc, values[REGISTER_COUNT];
    uint64_t known; /* a bit for each value */
};

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= (uint64_t)1 << number;
}

/* Returns NULL if programs of that width cannot be sampled. */
const struct machine *machine_of(bool is_32_bit);

/* Reads a thread that ptrace has stopped, and tells whether it was in a system call or a fault. */
bool machine_read_stopped(pid_t thread, struct registers *registers, bool *was_in_kernel);

/* The registers to ask of perf events, and how to read those that a sample then has. */
extern const uint64_t MACHINE_PERF_REGISTERS;
bool machine_read_perf(bool is_32_bit, const uint64_t *values, struct registers *registers);

/* The code around an address. Bytes that cannot be read are 0. */
struct code_nearby {
    uint64_t address;
    uint8_t before[8], after[16];
};

/* Whether the address follows a call. `target` is where that leads, or 0 if it is indirect. */
bool machine_follows_call(const struct code_nearby *code, uint64_t *target);

/* Whether the code only passes a call on, as a PLT slot does. */
bool machine_is_stub(const struct code_nearby *code);

/* Whether this is where musl calls a new thread's first function, which no table marks as a root.
 */
bool machine_starts_thread(const struct code_nearby *code);

/* If the instruction shows that its function has no frame, this gives how many words lie on the
 * stack above the return address. Otherwise it returns -1. */
int machine_frameless_words(const struct code_nearby *code);

/* Reads from a function's first instructions how far its stack pointer lies below its frame
 * pointer, at the least. Returns false if they set up no frame pointer. */
bool machine_least_frame_bytes(const struct machine *machine, struct span code, uint64_t *bytes);

/* If this is the code that a signal handler returns to, it reads the interrupted registers from the
 * top of the stack. */
enum { SIGNAL_FRAME_BYTES = 640 };
bool machine_returns_from_signal(const struct code_nearby *code);
void machine_read_signal_frame(const struct code_nearby *code, struct span stack,
                               struct registers *registers);

#endif
