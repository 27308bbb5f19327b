/* System calls, threads, the TSC and signal frames on x86-64 Linux. */
#include <string.h>
#include <ucontext.h>

#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"
#include "runtime/platform/unwind_rules.h"

long machine_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

long machine_start_thread(long flags, void *stack_top, void (*run)(void), _Atomic int *id)
{
    /* The stack protector of the libraries reads its canary through the thread pointer. */
    *(void **)stack_top = stack_top;
    long result = SYS_clone;
    register _Atomic int *r10 __asm__("r10") = id;
    register void *r8 __asm__("r8") = stack_top;
    register void (*r9)(void) __asm__("r9") = run;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "xor %%ebp, %%ebp\n"
                     "push %%rbp\n"
                     "jmp *%%r9\n"
                     "1:"
                     : "+a"(result)
                     : "D"(flags), "S"(stack_top), "d"(id), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory", "cc");
    return result;
}

bool machine_is_valgrind(void)
{
    volatile uint64_t request[6] = {0x1001};
    uint64_t answer = 0;
    __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi\n"
                     "xchg %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(request)
                     : "cc", "memory");
    return answer != 0;
}

uint64_t machine_thread_pointer(void)
{
    uint64_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* The kernel drops an unstable TSC from this list. A guest may prefer another clock and still
 * trust it. */
const char *os_objection_to_ticks(void)
{
    struct buffer sources = {0};
    buffer_put(&sources, " ", 1);
    int error = os_read_path("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                             OS_PAGE_BYTES, &sources);
    bool distrusted = !error && !text_after(buffer_span(&sources), " tsc").data;
    buffer_deinit(&sources);
    return distrusted ? "the kernel does not trust the TSC" : NULL;
}

const unsigned unwind_signal_return_step = 7;

/* mov $SYS_rt_sigreturn, %rax; syscall */
bool unwind_is_signal_return(uint64_t pc)
{
    static const uint8_t code[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
    return os_is_readable(pc) && os_is_readable(pc + sizeof code - 1) &&
           memcmp((const void *)pc, code, sizeof code) == 0;
}

/* The kernel put the interrupted registers just above the handler's return address. */
enum unwind_result unwind_over_signal(struct machine_frame *frame)
{
    uint64_t registers = frame->sp + offsetof(ucontext_t, uc_mcontext.gregs);
    struct machine_frame interrupted = {.interrupted = true};
    if (!unwind_read(registers + REG_RIP * sizeof(greg_t), &interrupted.pc) ||
        !unwind_read(registers + REG_RSP * sizeof(greg_t), &interrupted.sp) ||
        !unwind_read(registers + REG_RBP * sizeof(greg_t), &interrupted.fp))
        return UNWIND_NO_RULE;
    *frame = interrupted;
    return UNWIND_SIGNAL;
}
