/* Implements the part of detour.h that depends on the processor, for 64-bit Arm programs.
 * docs/contributing/sampling.md tells what the kernel hides here. */
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/detour.h"
#include "tools/ctl/process/linux/procfs.h"

enum { DIRECTION = 7, NUMBER = 8, SP = 31, PC = 32, CALL_BYTES = 4 };

enum { SHADOW_STACK_REGISTERS = 0x410, FLOATS_MAGIC = 0x46508001 };

/* A signal frame takes 5 KiB, and more with long vectors. */
enum { SEARCHED_BYTES = 32 << 10, PAGE_BYTES = 4096 };

static const uint32_t SYSTEM_CALL = 0xd4000001;

/* No register is free to jump back through, so a detour ends as a signal handler does. */
struct frame {
    struct detour detour;
    uint64_t padding;
    /* The rest is what rt_sigreturn reads. */
    uint64_t unread[18];
    uint64_t other_stack[3];
    uint64_t mask, spare[16];
    uint64_t fault, registers[MOST_REGISTERS], alignment;
    uint32_t magic, bytes, status, control;
    uint64_t vectors[64], end[2];
};

_Static_assert(offsetof(struct frame, unread) == 224 &&
                   offsetof(struct frame, registers) == 224 + 312 &&
                   offsetof(struct frame, magic) == 224 + 592 && sizeof(struct frame) % 16 == 0,
               "as the code and the kernel have them");

__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        "detour_code:\n"
        "0: svc #0\n"
        "   cmn x0, #512; b.eq 2f\n"
        "   ldr x9, [sp]; cmp x0, #0; b.le 1f\n"
        "   add x9, x9, x0; str x9, [sp]\n"
        "   ldr x10, [sp, #16]; cmp x9, x10; b.ne 1f\n"
        "   ldp x1, x2, [sp, #24]\n"
        "2: ldr x0, [sp, #40]; b 0b\n"
        "1: add sp, sp, #224; str x9, [sp, #312]\n"
        "   mov w8, #139; svc #0\n"
        ".org detour_code + 96\n"
        ".popsection");

extern const uint8_t CODE[DETOUR_CODE_BYTES] __asm__("detour_code")
    __attribute__((visibility("hidden")));

static bool get(pid_t id, long kind, void *to, size_t bytes)
{
    struct iovec room = {to, bytes};
    return ptrace(PTRACE_GETREGSET, id, kind, &room) == 0 && room.iov_len == bytes;
}

static bool set(pid_t id, long kind, const void *from, size_t bytes)
{
    return ptrace(PTRACE_SETREGSET, id, kind, &(struct iovec){(void *)from, bytes}) == 0;
}

static bool set_registers(pid_t id, const uint64_t *registers)
{
    return set(id, NT_PRSTATUS, registers, MOST_REGISTERS * sizeof *registers);
}

/* The result has replaced it. The file "syscall" has the kernel's copy, but only during a call. */
static uint64_t read_first_argument(pid_t id)
{
    struct buffer text = {0};
    if (set(id, NT_ARM_SYSTEM_CALL, &(int){SYS_getpid}, sizeof(int)))
        proc_read(id, "syscall", &text);
    set(id, NT_ARM_SYSTEM_CALL, &(int){-1}, sizeof(int));
    const char *field = strchr(terminated(&text), ' ');
    uint64_t argument = field ? strtoull(field, NULL, 16) : UINT64_MAX;
    buffer_deinit(&text);
    return argument;
}

/* A new program starts with zeros in all registers. */
static bool read_registers(struct call *call, pid_t id, struct call_note *note)
{
    *call = (struct call){.id = id, .number = -1, .note = note};
    const uint64_t *registers = call->registers;
    if (!get(id, NT_PRSTATUS, call->registers, sizeof call->registers))
        return false;
    if (memcmp(registers, (uint64_t[SP]){0}, SP * sizeof *registers) == 0)
        call->number = SYS_execve;
    else if ((uint32_t)ptrace(PTRACE_PEEKTEXT, id, registers[PC] - CALL_BYTES, 0) == SYSTEM_CALL)
        call->number = (int)registers[NUMBER];
    call->result = (int64_t)registers[0];
    call->sp = registers[SP];
    memcpy(call->arguments, registers, sizeof call->arguments);
    return true;
}

/* The first reading of a stop, which all stops have, goes without the first argument. */
bool call_read(struct call *call, pid_t id, struct call_note *note)
{
    if (!read_registers(call, id, note))
        return false;
    if (note->is_examined && !note->is_confirmed)
        note->first_argument = read_first_argument(id);
    note->is_examined = true;
    call->arguments[0] = note->first_argument;
    return true;
}

/* Looks below `top` for a signal frame with the thread's present registers. */
static bool has_signal_frame(const struct call *call, uint64_t top, uint64_t most_bytes)
{
    static uint8_t copy[SEARCHED_BYTES];
    size_t bytes = 0;
    while (bytes < most_bytes && bytes + PAGE_BYTES <= sizeof copy) {
        size_t more = (top - bytes - 1) % PAGE_BYTES + 1;
        if (!call_read_memory(call->id, top - bytes - more, copy + sizeof copy - bytes - more,
                              more))
            break;
        bytes += more;
    }
    return memmem(copy + sizeof copy - bytes, bytes, call->registers,
                  (PC + 1) * sizeof *call->registers) != NULL;
}

/* Leaves the end of the thread to the code that awaits its stops. Returns the stop's status, or 0.
 */
static int await_stop(pid_t id)
{
    siginfo_t news = {0};
    while (waitid(P_PID, (id_t)id, &news, WEXITED | WNOWAIT | __WALL) != 0 && errno == EINTR)
        continue;
    return news.si_code == CLD_TRAPPED ? news.si_status : 0;
}

/* Signals are blocked, so one that the thread was about to take becomes pending again. It obeys a
 * SIGSTOP once it is let go. */
static bool run_through_call(pid_t id)
{
    enum { AT_SYSTEM_CALL = SIGTRAP | 0x80 };
    ptrace(PTRACE_SETOPTIONS, id, 0, (long)PTRACE_O_TRACESYSGOOD);
    for (int stops = 0, status = await_stop(id); stops < 2; stops += status == AT_SYSTEM_CALL)
        if (ptrace(PTRACE_SYSCALL, id, 0, status < NSIG ? (long)status : 0) != 0 ||
            !(status = await_stop(id)))
            return false;
    return ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0 && ptrace(PTRACE_CONT, id, 0, 0) == 0 &&
           await_stop(id);
}

static bool begin(const struct call *call, const struct detour *detour, const uint64_t *arguments,
                  int number)
{
    /* The flags make the kernel leave the other stack as it is. */
    struct frame frame = {.detour = *detour,
                          .other_stack = {0, INT32_MAX},
                          .magic = FLOATS_MAGIC,
                          .bytes = offsetof(struct frame, end) - offsetof(struct frame, magic)};
    frame.detour.sum = (uint64_t)call->result;
    frame.detour.pc = call->registers[PC];
    memcpy(frame.detour.arguments, call->arguments, sizeof call->arguments);
    uint64_t next[MOST_REGISTERS], floats[66], shadow_stack[3] = {0};
    memcpy(next, call->registers, sizeof next);
    memcpy(frame.registers + 1, next + 1, sizeof next - sizeof *next);
    memcpy(next, arguments, sizeof call->arguments);
    next[NUMBER] = (uint64_t)number;
    next[SP] = detour_address(call);
    next[PC] = detour_place_code(call, CODE);
    /* With a shadow stack, only a real handler can return. */
    get(call->id, SHADOW_STACK_REGISTERS, shadow_stack, sizeof shadow_stack);
    if (!next[PC] || shadow_stack[0] || !get(call->id, NT_PRFPREG, floats, sizeof floats) ||
        ptrace(PTRACE_GETSIGMASK, call->id, sizeof frame.mask, &frame.mask) != 0)
        return false;
    memcpy(frame.vectors, floats, sizeof frame.vectors);
    memcpy(&frame.status, &floats[64], sizeof frame.status);
    frame.control = (uint32_t)(floats[64] >> 32);
    return call_write_memory(call->id, next[SP], &frame, sizeof frame) &&
           set_registers(call->id, next);
}

/* Only the thread itself can ask for that. It also gets back the mask of signals that it had before
 * a call such as epoll_pwait, so a signal for that call stays pending until the call is made again.
 */
static bool find_other_stack(const struct call *call, stack_t *stack)
{
    uint64_t answer = detour_address(call) + offsetof(struct detour, room), mask;
    if (ptrace(PTRACE_GETSIGMASK, call->id, sizeof mask, &mask) != 0 ||
        !begin(call, &(struct detour){0}, (uint64_t[DETOUR_ARGUMENTS]){0, answer}, SYS_sigaltstack))
        return false;
    ptrace(PTRACE_SETSIGMASK, call->id, sizeof mask, &(uint64_t){UINT64_MAX});
    bool is_found =
        run_through_call(call->id) && call_read_memory(call->id, answer, stack, sizeof *stack);
    ptrace(PTRACE_SETSIGMASK, call->id, sizeof mask, &mask);
    return set_registers(call->id, call->registers) && is_found;
}

/* A handler's frame is still where it was. One that an earlier signal has left with all the same
 * registers only makes the call end as that signal did. */
bool call_confirm(struct call *call)
{
    stack_t other;
    return call->note->is_confirmed ||
           (call->arguments[0] != UINT64_MAX && !has_signal_frame(call, call->sp, SEARCHED_BYTES) &&
            find_other_stack(call, &other) &&
            !has_signal_frame(call, (uintptr_t)other.ss_sp + other.ss_size, other.ss_size));
}

bool call_restart(struct call *call, bool is_resumed)
{
    if (is_resumed && call_confirm(call)) {
        call->registers[0] = call->arguments[0];
        call->registers[PC] -= CALL_BYTES;
        set_registers(call->id, call->registers);
    }
    return is_resumed;
}

uint64_t detour_address(const struct call *call)
{
    return (call->sp - sizeof(struct frame)) / 16 * 16;
}

bool detour_begin(const struct call *call, struct detour *detour,
                  const uint64_t arguments[DETOUR_ARGUMENTS])
{
    return begin(call, detour, arguments, call->number);
}

/* The kernel has stepped back to a call that it is going to restart. */
bool detour_end(struct call *call)
{
    struct frame frame;
    uint64_t offset = detour_offset(call->id, call->registers[PC], CODE, CALL_BYTES);
    if (offset > CALL_BYTES || !call_read_memory(call->id, call->sp, &frame, sizeof frame))
        return true;
    int64_t result = offset ? call->result : -EINTR;
    frame.registers[0] = frame.detour.sum + (uint64_t)(result > 0 ? result : 0);
    *call->note = (struct call_note){true, true, frame.detour.arguments[0]};
    return set_registers(call->id, frame.registers) && call_read(call, call->id, call->note) &&
           (result > 0 || result == -EINTR || result == -ERESTARTSYS);
}

size_t system_call_leave_detour(pid_t id, uint64_t *pc, struct span stack)
{
    if (stack.bytes < sizeof(struct frame) || detour_offset(id, *pc, CODE, CALL_BYTES) > CALL_BYTES)
        return 0;
    *pc = span_fixed(stack, offsetof(struct detour, pc), sizeof *pc);
    return sizeof(struct frame);
}

/* At such a stop, one register says whether the call has ended. */
bool system_call_is_starting(pid_t id)
{
    uint64_t registers[MOST_REGISTERS];
    return get(id, NT_PRSTATUS, registers, sizeof registers) && !registers[DIRECTION];
}
