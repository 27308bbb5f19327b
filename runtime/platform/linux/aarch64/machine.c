/* System calls, threads and signal frames on AArch64 Linux. */
#include <signal.h>
#include <ucontext.h>

#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/unwind_rules.h"

long machine_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

long machine_start_thread(long flags, void *stack_top, void (*run)(void), _Atomic int *id)
{
    register long x8 __asm__("x8") = SYS_clone, x0 __asm__("x0") = flags;
    register _Atomic int *x2 __asm__("x2") = id, *x4 __asm__("x4") = id;
    register void *x1 __asm__("x1") = stack_top, *x3 __asm__("x3") = stack_top;
    register void (*x5)(void) __asm__("x5") = run;
    __asm__ volatile("svc 0\n"
                     "cbnz x0, 1f\n"
                     "mov x29, xzr\n"
                     "blr x5\n"
                     "1:"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* This assembly stands in a C file, so that the compiler marks the object for branch protection.
 * The hint is a landing pad, in case the linker reaches the function through a veneer. */
__asm__(".pushsection .text\n"
        ".globl machine_call_on_stack\n"
        ".hidden machine_call_on_stack\n"
        ".type machine_call_on_stack, %function\n"
        ".p2align 2\n"
        "machine_call_on_stack:\n"
        ".cfi_startproc\n"
        "hint 34\n"
        "stp x29, x30, [sp, -16]!\n"
        "mov x29, sp\n"
        ".cfi_def_cfa x29, 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size machine_call_on_stack, . - machine_call_on_stack\n"
        ".popsection");

bool machine_is_valgrind(void)
{
    volatile uint64_t request[6] = {0x1001};
    register uint64_t answer __asm__("x3") = 0;
    register volatile uint64_t *x4 __asm__("x4") = request;
    __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(x4)
                     : "cc", "memory");
    return answer != 0;
}

uint64_t machine_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

/* Where the counter is faulty, the kernel traps its reading and corrects it. */
const char *os_objection_to_ticks(void)
{
    return NULL;
}

const unsigned unwind_signal_return_step = 4;

/* mov x8, #SYS_rt_sigreturn; svc 0 */
bool unwind_is_signal_return(uint64_t pc)
{
    const uint32_t *code = (const uint32_t *)pc;
    return pc % 4 == 0 && os_is_readable(pc) && os_is_readable(pc + 4) && code[0] == 0xd2801168 &&
           code[1] == 0xd4000001;
}

/* The handler starts with its stack pointer at the signal's information, and the context follows.
 */
enum unwind_result unwind_over_signal(struct machine_frame *frame)
{
    uint64_t context = frame->sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);
    struct machine_frame interrupted = {.interrupted = true};
    if (!unwind_read(context + offsetof(mcontext_t, pc), &interrupted.pc) ||
        !unwind_read(context + offsetof(mcontext_t, sp), &interrupted.sp) ||
        !unwind_read(context + offsetof(mcontext_t, regs[29]), &interrupted.fp) ||
        !unwind_read(context + offsetof(mcontext_t, regs[30]), &interrupted.link))
        return UNWIND_NO_RULE;
    *frame = interrupted;
    return UNWIND_SIGNAL;
}
