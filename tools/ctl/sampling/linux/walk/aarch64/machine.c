/* Implements machine.h for 64-bit Arm programs. */
#include "tools/ctl/sampling/linux/walk/machine.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "core/base/cursor.h"
#include "tools/ctl/sampling/linux/walk/system_calls.h"

enum { FP = 29, LINK = 30, SP = 31, PC = 32 };

static const uint32_t SYSTEM_CALL = 0xd4000001, RETURN = 0xd65f03c0;

static const struct machine AARCH64 = {
    8, SP, FP, LINK, {0, 1, 2, 3, 4}, ((uint64_t)1 << 48) - 1, SYSTEM_CALLS, &SYSTEM_CALLS_COUNT};

const struct machine *machine_of(bool is_32_bit)
{
    return is_32_bit ? NULL : &AARCH64;
}

/* A sample, ptrace and a signal frame all have x0 to x30, sp and pc, in this order. */
const uint64_t MACHINE_PERF_REGISTERS = ((uint64_t)2 << PC) - 1;

bool machine_read_perf(bool is_32_bit, const uint64_t *values, struct registers *registers)
{
    *registers = (struct registers){.machine = &AARCH64, .pc = values[PC]};
    for (unsigned i = 0; i < PC; i++)
        registers_set(registers, i, values[i]);
    return !is_32_bit;
}

/* The kernel has stepped back to a system call that it is going to restart. */
bool machine_read_stopped(pid_t thread, struct registers *registers, bool *was_in_kernel)
{
    uint64_t values[PC + 2];
    struct iovec room = {values, sizeof values};
    if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &room) != 0 || room.iov_len != sizeof values)
        return false;
    uint64_t code = (uint64_t)ptrace(PTRACE_PEEKTEXT, thread, values[PC] - 4, 0);
    *was_in_kernel = (uint32_t)code == SYSTEM_CALL || code >> 32 == SYSTEM_CALL;
    return machine_read_perf(false, values, registers);
}

static uint32_t instruction_at(const uint8_t *code)
{
    return (uint32_t)span_fixed((struct span){code, 4}, 0, 4);
}

bool machine_follows_call(const struct code_nearby *code, uint64_t *target)
{
    uint32_t last = instruction_at(code->before + sizeof code->before - 4);
    bool is_direct = last >> 26 == 0x25;
    *target = is_direct ? code->address - 4 + (uint64_t)((int32_t)(last << 6) / 16) : 0;
    return is_direct || (last & 0xfefff000) == 0xd63f0000;
}

/* A slot of the PLT begins with `adrp x16`. */
bool machine_is_stub(const struct code_nearby *code)
{
    uint32_t first = instruction_at(code->after);
    return first >> 26 == 0x05 || (first & 0x9f00001f) == 0x90000010;
}

bool machine_starts_thread(const struct code_nearby *code)
{
    (void)code;
    return false;
}

/* The linker makes no unwind tables for the PLT, whose slots end with `br x17`. */
int machine_frameless_words(const struct code_nearby *code)
{
    for (size_t at = 0; at < sizeof code->after; at += 4)
        if (instruction_at(code->after + at) == 0xd61f0220)
            return 0;
    return instruction_at(code->after) == RETURN ? 0 : -1;
}

/* A frame record may lie anywhere in its frame, which GCC begins with it. */
bool machine_least_frame_bytes(const struct machine *machine, struct span code, uint64_t *bytes)
{
    (void)machine, (void)code;
    *bytes = 0;
    return false;
}

bool machine_returns_from_signal(const struct code_nearby *code)
{
    return instruction_at(code->after) == 0xd2801168 &&
           instruction_at(code->after + 4) == SYSTEM_CALL;
}

/* The stack has a siginfo_t and a ucontext_t, whose registers follow the address of the fault. */
void machine_read_signal_frame(const struct code_nearby *code, struct span stack,
                               struct registers *registers)
{
    enum { REGISTERS_AT = 128 + 176 + 8 };
    uint64_t values[PC + 1] = {0};
    (void)code;
    span_copy_out(values, stack, REGISTERS_AT, sizeof values);
    machine_read_perf(false, values, registers);
}
