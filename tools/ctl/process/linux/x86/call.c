/* Implements the part of detour.h that depends on the processor, for 64-bit and 32-bit x86. */
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "tools/ctl/process/linux/detour.h"

/* The frame includes the red zone. */
enum { CODE_SEGMENT_32 = 0x23, CALL_BYTES = 2, FRAME_BYTES = 344 };

_Static_assert(sizeof(struct user_regs_struct) <= sizeof((struct call){0}.registers), "they fit");
_Static_assert(sizeof(struct detour) + 128 == FRAME_BYTES && offsetof(struct detour, pc) == 80,
               "as the code has them");

/* Without optimisation, Clang would give every jump its long form, for which there is no room. */
#define SHORT(opcode, label) " .byte " #opcode "; .byte " #label " - . - 1\n"
#define JE(label) SHORT(0x74, label)
#define JNE(label) SHORT(0x75, label)
#define JLE(label) SHORT(0x7e, label)
#define JMP(label) SHORT(0xeb, label)

/* A system call leaves its return address in rcx, so the 64-bit code may jump through that. */
// clang-format off
__asm__(".pushsection .rodata\n"
        "detour_code:\n"
        "0: syscall\n"
        "   cmp $-512, %eax;" JE(2f)
        "   test %rax, %rax;" JLE(1f)
        "   add (%rsp), %rax; mov %rax, (%rsp)\n"
        "   cmp 16(%rsp), %rax;" JNE(1f)
        "   mov 24(%rsp), %rsi; mov 32(%rsp), %rdx\n"
        "2: mov 8(%rsp), %eax;" JMP(0b)
        "1: mov (%rsp), %rax; mov 40(%rsp), %rdi; mov 48(%rsp), %rsi; mov 56(%rsp), %rdx\n"
        "   mov 64(%rsp), %r10; mov 72(%rsp), %r8; mov 80(%rsp), %rcx\n"
        "   lea 344(%rsp), %rsp; jmp *%rcx\n"
        ".org detour_code + 96\n"
        ".code32\n"
        "0: int $0x80\n"
        "   cmp $-512, %eax;" JE(2f)
        "   test %eax, %eax;" JLE(1f)
        "   add (%esp), %eax; mov %eax, (%esp)\n"
        "   cmp 16(%esp), %eax;" JNE(1f)
        "   mov 24(%esp), %ecx; mov 32(%esp), %edx\n"
        "2: mov 8(%esp), %eax;" JMP(0b)
        "1: mov (%esp), %eax; mov 40(%esp), %ebx; mov 48(%esp), %ecx; mov 56(%esp), %edx\n"
        "   mov 64(%esp), %esi; mov 72(%esp), %edi\n"
        "   lea 80(%esp), %esp; ret $260\n"
        ".code64\n"
        ".org detour_code + 192\n"
        ".popsection");
// clang-format on

/* By is_32_bit. */
extern const uint8_t CODE[2][DETOUR_CODE_BYTES] __asm__("detour_code")
    __attribute__((visibility("hidden")));

/* glibc and musl give registers different types. */
typedef __typeof__((struct user_regs_struct){0}.rax) register_value;

static register_value *argument_in(struct user_regs_struct *registers, size_t index)
{
    register_value *places[2][DETOUR_ARGUMENTS] = {
        {&registers->rdi, &registers->rsi, &registers->rdx, &registers->r10, &registers->r8},
        {&registers->rbx, &registers->rcx, &registers->rdx, &registers->rsi, &registers->rdi}};
    return places[registers->cs == CODE_SEGMENT_32][index];
}

static struct user_regs_struct registers_of(const struct call *call)
{
    struct user_regs_struct registers;
    memcpy(&registers, call->registers, sizeof registers);
    return registers;
}

bool call_read(struct call *call, pid_t id, struct call_note *note)
{
    *call = (struct call){.id = id, .note = note};
    if (ptrace(PTRACE_GETREGS, id, 0, call->registers) != 0)
        return false;
    struct user_regs_struct registers = registers_of(call);
    call->is_32_bit = registers.cs == CODE_SEGMENT_32;
    call->number = (int)registers.orig_rax;
    call->result = call->is_32_bit ? (int)registers.rax : (int64_t)registers.rax;
    call->sp = registers.rsp;
    for (size_t i = 0; i < DETOUR_ARGUMENTS; i++)
        call->arguments[i] =
            *argument_in(&registers, i) & (call->is_32_bit ? UINT32_MAX : UINT64_MAX);
    return true;
}

/* The end of a handler leaves no number. */
bool call_confirm(struct call *call)
{
    return call->number >= 0;
}

bool call_restart(struct call *call, bool is_resumed)
{
    (void)is_resumed;
    ptrace(PTRACE_POKEUSER, call->id, offsetof(struct user_regs_struct, rax),
           -(long)ERESTARTNOHAND);
    return true;
}

uint64_t detour_address(const struct call *call)
{
    return call->sp - FRAME_BYTES;
}

/* The thread looks as if the detour's call had been broken off, and the kernel starts it. */
bool detour_begin(const struct call *call, struct detour *detour,
                  const uint64_t arguments[DETOUR_ARGUMENTS])
{
    struct user_regs_struct next = registers_of(call);
    detour->sum = (uint64_t)call->result;
    detour->number = (uint64_t)call->number;
    detour->pc = next.rip;
    memcpy(detour->arguments, call->arguments, sizeof detour->arguments);
    uint64_t code = detour_place_code(call, CODE[call->is_32_bit]);
    next.rsp = detour_address(call);
    next.rip = code + CALL_BYTES;
    next.orig_rax = detour->number;
    next.rax = (uint64_t)-ERESTARTNOHAND;
    for (size_t i = 0; i < DETOUR_ARGUMENTS; i++)
        *argument_in(&next, i) = arguments[i];
    return code && call_write_memory(call->id, next.rsp, detour, sizeof *detour) &&
           ptrace(PTRACE_SETREGS, call->id, 0, &next) == 0;
}

/* Only the code's call counts. A thread passes the other instructions in nanoseconds. */
static uint64_t offset_at_call(pid_t id, uint64_t pc, bool is_32_bit)
{
    return detour_offset(id, pc, CODE[is_32_bit], CALL_BYTES);
}

bool detour_end(struct call *call)
{
    struct user_regs_struct own = registers_of(call);
    struct detour detour;
    uint64_t offset = offset_at_call(call->id, own.rip, call->is_32_bit);
    if (offset > CALL_BYTES || !call_read_memory(call->id, own.rsp, &detour, sizeof detour))
        return true;
    int64_t result = offset ? call->result : -EINTR;
    own.rax = detour.sum + (uint64_t)(result > 0 ? result : 0);
    own.orig_rax = detour.number;
    own.rsp += FRAME_BYTES;
    own.rip = own.rcx = detour.pc;
    for (size_t i = 0; i < DETOUR_ARGUMENTS; i++)
        *argument_in(&own, i) = detour.arguments[i];
    return ptrace(PTRACE_SETREGS, call->id, 0, &own) == 0 &&
           call_read(call, call->id, call->note) &&
           (result > 0 || result == -EINTR ||
            (result <= -ERESTARTSYS && result >= -ERESTARTNOHAND));
}

size_t system_call_leave_detour(pid_t id, uint64_t *pc, struct span stack)
{
    if (stack.bytes < FRAME_BYTES || offset_at_call(id, *pc, *pc <= UINT32_MAX) > CALL_BYTES)
        return 0;
    *pc = span_fixed(stack, offsetof(struct detour, pc), sizeof *pc);
    return FRAME_BYTES;
}

bool system_call_is_starting(pid_t id)
{
    struct call call;
    return call_read(&call, id, NULL) && call.result == -ENOSYS;
}
