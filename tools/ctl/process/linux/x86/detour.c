#include "tools/ctl/process/linux/x86/detour.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tools/ctl/process/linux/procfs.h"

enum { CODE_SEGMENT_32 = 0x23, PAGE_BYTES = 4096, CALL_BYTES = 2 };

/* The code ends where a page does. The frame includes the red zone. */
enum { CODE_BYTES = 96, CODE_OFFSET = PAGE_BYTES - CODE_BYTES, FRAME_BYTES = 344 };

_Static_assert(sizeof(struct detour) + 128 == FRAME_BYTES && offsetof(struct detour, pc) == 80,
               "as the code has them");

/* A system call leaves its return address in rcx, so the 64-bit code may jump through that. */
__asm__(".pushsection .rodata\n"
        "detour_code:\n"
        "0: syscall\n"
        "   test %rax, %rax; jle 1f\n"
        "   add (%rsp), %rax; mov %rax, (%rsp)\n"
        "   cmp 16(%rsp), %rax; jne 1f\n"
        "   mov 8(%rsp), %eax; mov 24(%rsp), %rsi; mov 32(%rsp), %rdx; jmp 0b\n"
        "1: mov (%rsp), %rax; mov 40(%rsp), %rdi; mov 48(%rsp), %rsi; mov 56(%rsp), %rdx\n"
        "   mov 64(%rsp), %r10; mov 72(%rsp), %r8; mov 80(%rsp), %rcx\n"
        "   lea 344(%rsp), %rsp; jmp *%rcx\n"
        ".org detour_code + 96\n"
        ".code32\n"
        "0: int $0x80\n"
        "   test %eax, %eax; jle 1f\n"
        "   add (%esp), %eax; mov %eax, (%esp)\n"
        "   cmp 16(%esp), %eax; jne 1f\n"
        "   mov 8(%esp), %eax; mov 24(%esp), %ecx; mov 32(%esp), %edx; jmp 0b\n"
        "1: mov (%esp), %eax; mov 40(%esp), %ebx; mov 48(%esp), %ecx; mov 56(%esp), %edx\n"
        "   mov 64(%esp), %esi; mov 72(%esp), %edi\n"
        "   lea 80(%esp), %esp; ret $260\n"
        ".code64\n"
        ".org detour_code + 192\n"
        ".popsection");

/* By is_32_bit. */
extern const uint8_t CODE[2][CODE_BYTES] __asm__("detour_code")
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

bool call_read(struct call *call, pid_t id)
{
    struct user_regs_struct *registers = &call->registers;
    if (ptrace(PTRACE_GETREGS, id, 0, registers) != 0)
        return false;
    call->id = id;
    call->is_32_bit = registers->cs == CODE_SEGMENT_32;
    call->number = (int)registers->orig_rax;
    call->result = call->is_32_bit ? (int)registers->rax : (int64_t)registers->rax;
    for (size_t i = 0; i < DETOUR_ARGUMENTS; i++)
        call->arguments[i] =
            *argument_in(registers, i) & (call->is_32_bit ? UINT32_MAX : UINT64_MAX);
    return true;
}

bool call_read_memory(pid_t id, uint64_t address, void *to, size_t bytes)
{
    return process_vm_readv(id, &(struct iovec){to, bytes}, 1,
                            &(struct iovec){(void *)address, bytes}, 1, 0) == (ssize_t)bytes;
}

uint64_t call_auxiliary(const struct call *call, uint64_t type)
{
    struct buffer vector = {0};
    proc_read(call->id, "auxv", &vector);
    unsigned word = call->is_32_bit ? 4 : 8;
    uint64_t value = 0;
    for (size_t at = 0; at < vector.bytes && !value; at += 2 * (size_t)word)
        if (span_fixed(buffer_span(&vector), at, word) == type)
            value = span_fixed(buffer_span(&vector), at + word, word);
    buffer_deinit(&vector);
    return value;
}

/* Returns the address of the code, or 0. The section headers are the last part of the vDSO. */
static uint64_t place_code(const struct call *call, int memory)
{
    uint64_t vdso = call_auxiliary(call, AT_SYSINFO_EHDR);
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    if (!vdso || pread(memory, &header, sizeof header, (off_t)vdso) != sizeof header ||
        memcmp(&header, ELFMAG, SELFMAG) != 0)
        return 0;
    uint64_t end =
        vdso + (call->is_32_bit ? header.narrow.e_shoff + header.narrow.e_shnum * sizeof(Elf32_Shdr)
                                : header.wide.e_shoff + header.wide.e_shnum * sizeof(Elf64_Shdr));
    uint64_t address = (end - 1) / PAGE_BYTES * PAGE_BYTES + CODE_OFFSET;
    uint8_t present[CODE_BYTES];
    if (address < end || pread(memory, present, CODE_BYTES, (off_t)address) != CODE_BYTES)
        return 0;
    const uint8_t *code = CODE[call->is_32_bit];
    return memcmp(present, code, CODE_BYTES) == 0 ||
                   (memcmp(present, (uint8_t[CODE_BYTES]){0}, CODE_BYTES) == 0 &&
                    pwrite(memory, code, CODE_BYTES, (off_t)address) == CODE_BYTES)
               ? address
               : 0;
}

uint64_t detour_address(const struct call *call)
{
    return call->registers.rsp - FRAME_BYTES;
}

/* The thread looks as if the detour's call had been broken off, and the kernel starts it. */
bool detour_begin(const struct call *call, struct detour *detour,
                  const uint64_t arguments[DETOUR_ARGUMENTS])
{
    detour->sum = (uint64_t)call->result;
    detour->number = (uint64_t)call->number;
    detour->pc = call->registers.rip;
    memcpy(detour->arguments, call->arguments, sizeof detour->arguments);
    int memory = open(proc_path(call->id, "mem").text, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return false;
    uint64_t code = place_code(call, memory);
    struct user_regs_struct next = call->registers;
    next.rsp = detour_address(call);
    next.rip = code + CALL_BYTES;
    next.orig_rax = detour->number;
    next.rax = (uint64_t)-ERESTARTNOHAND;
    for (size_t i = 0; i < DETOUR_ARGUMENTS; i++)
        *argument_in(&next, i) = arguments[i];
    bool is_ready =
        code && pwrite(memory, detour, sizeof *detour, (off_t)next.rsp) == sizeof *detour;
    close(memory);
    return is_ready && ptrace(PTRACE_SETREGS, call->id, 0, &next) == 0;
}

/* Only the code's call counts. A thread passes the other instructions in nanoseconds. */
static bool is_at_call(pid_t id, uint64_t pc)
{
    uint8_t code[CODE_BYTES];
    uint64_t offset = pc % PAGE_BYTES - CODE_OFFSET;
    return (offset == 0 || offset == CALL_BYTES) &&
           call_read_memory(id, pc - offset, code, CODE_BYTES) &&
           (memcmp(code, CODE[0], CODE_BYTES) == 0 || memcmp(code, CODE[1], CODE_BYTES) == 0);
}

bool detour_end(struct call *call)
{
    struct user_regs_struct own = call->registers;
    struct detour detour;
    if (!is_at_call(call->id, own.rip) ||
        !call_read_memory(call->id, own.rsp, &detour, sizeof detour))
        return true;
    int64_t result = own.rip % PAGE_BYTES == CODE_OFFSET ? -EINTR : call->result;
    own.rax = detour.sum + (uint64_t)(result > 0 ? result : 0);
    own.orig_rax = detour.number;
    own.rsp += FRAME_BYTES;
    own.rip = own.rcx = detour.pc;
    for (size_t i = 0; i < DETOUR_ARGUMENTS; i++)
        *argument_in(&own, i) = detour.arguments[i];
    return ptrace(PTRACE_SETREGS, call->id, 0, &own) == 0 && call_read(call, call->id) &&
           (result > 0 || result == -EINTR || result == -ERESTARTSYS || result == -ERESTARTNOHAND);
}

size_t system_call_leave_detour(pid_t id, uint64_t *pc, struct span stack)
{
    if (stack.bytes < FRAME_BYTES || !is_at_call(id, *pc))
        return 0;
    *pc = span_fixed(stack, offsetof(struct detour, pc), sizeof *pc);
    return FRAME_BYTES;
}
