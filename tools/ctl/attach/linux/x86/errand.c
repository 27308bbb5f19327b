#include "tools/ctl/attach/linux/x86/errand.h"

#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "core/hooking/origins.h"
#include "tools/ctl/attach/linux/obstacles.h"
#include "tools/ctl/attach/linux/x86/transfers.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/waiting.h"

enum { SEARCH_S = 5, POLL_US = 50, TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400 };

/* A thread that calls setuid waits, with a lock that dlopen needs, for all to take this signal. */
enum { SETUID_SIGNAL = 33 };

/* x87, SSE, AVX and AVX-512. */
enum { VECTOR_STATES = 0xe7 };

/* The first is a value that a stack is unlikely to hold by chance. */
enum outcome { WORKING = 0x77726b6e, CALLED = 1, LOADER_IS_BUSY, NO_MEMORY };

/* This lies on the thread's stack, right below the red zone. */
struct frame {
    uint64_t outcome, result, explanation;
    uint64_t function, arguments[2], explainer;
    uint64_t errno_location, lock, try_lock, unlock;
    uint64_t vector_states, signals;
    struct timespec patience;
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi, flags, pc;
};

#define FIELD(name) [name] "i"(offsetof(struct frame, name))

/* The thread enters with the frame's address in rbx, and with signals blocked. It works on a
 * stack of its own, since the program's may be small. Then it waits to be stopped and put back by
 * ptrace, which alone lets the kernel go on with a system call exactly as it would have. */
static struct span instructions(void)
{
    const uint8_t *start, *end;
    __asm__(
        "lea 10f(%%rip), %[start]\n lea 11f(%%rip), %[end]\n"
        ".pushsection .rodata\n"
        "10: mov %[mmap], %%eax\n xor %%edi, %%edi\n mov %[stack_bytes], %%esi\n"
        "    mov %[protection], %%edx\n mov %[mapping], %%r10d\n or $-1, %%r8\n"
        "    xor %%r9d, %%r9d\n syscall\n"
        "    mov %[no_memory], %%r13d\n test %%rax, %%rax\n js 7f\n"
        "    mov %%rsp, %%rbp\n mov %%rax, %%r15\n lea %c[stack_bytes] - 4096(%%rax), %%rsp\n"
        "    mov %c[vector_states](%%rbx), %%eax\n xor %%edx, %%edx\n fxsave64 (%%rsp)\n"
        "    test %%eax, %%eax\n jz 1f\n xsave64 (%%rsp)\n"
        "1:  call *%c[errno_location](%%rbx)\n mov %%rax, %%r14\n mov (%%rax), %%r12d\n"
        "    mov %c[lock](%%rbx), %%rdi\n test %%rdi, %%rdi\n jz 2f\n"
        "    call *%c[try_lock](%%rbx)\n mov %[busy], %%r13d\n test %%eax, %%eax\n jnz 5f\n"
        "2:  mov %c[arguments](%%rbx), %%rdi\n mov %c[arguments] + 8(%%rbx), %%rsi\n"
        "    call *%c[function](%%rbx)\n mov %%rax, %c[result](%%rbx)\n"
        "    test %%rax, %%rax\n jnz 3f\n cmp %%rax, %c[explainer](%%rbx)\n je 3f\n"
        "    call *%c[explainer](%%rbx)\n mov %%rax, %c[explanation](%%rbx)\n"
        "3:  mov %[called], %%r13d\n mov %c[lock](%%rbx), %%rdi\n test %%rdi, %%rdi\n jz 5f\n"
        "    call *%c[unlock](%%rbx)\n"
        "5:  mov %%r12d, (%%r14)\n"
        "    mov %c[vector_states](%%rbx), %%eax\n xor %%edx, %%edx\n fxrstor64 (%%rsp)\n"
        "    test %%eax, %%eax\n jz 6f\n xrstor64 (%%rsp)\n"
        "6:  mov %%rbp, %%rsp\n"
        "    mov %[munmap], %%eax\n mov %%r15, %%rdi\n mov %[stack_bytes], %%esi\n syscall\n"
        "7:  mov %%r13, (%%rbx)\n"
        "    mov %[ppoll], %%eax\n xor %%edi, %%edi\n xor %%esi, %%esi\n"
        "    lea %c[patience](%%rbx), %%rdx\n xor %%r10d, %%r10d\n syscall\n"
        "    mov %[sigprocmask], %%eax\n mov %[set_mask], %%edi\n"
        "    lea %c[signals](%%rbx), %%rsi\n xor %%edx, %%edx\n mov $8, %%r10d\n syscall\n"
        "    lea %c[r15](%%rbx), %%rsp\n"
        "    .irp name, r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi\n"
        "    pop %%\\name\n"
        "    .endr\n"
        "    popfq\n ret $128\n"
        "11: .popsection"
        : [start] "=r"(start), [end] "=r"(end)
        : FIELD(result), FIELD(explanation), FIELD(function), FIELD(arguments), FIELD(explainer),
          FIELD(errno_location), FIELD(lock), FIELD(try_lock), FIELD(unlock), FIELD(vector_states),
          FIELD(signals), FIELD(patience),
          FIELD(r15), [mmap] "i"(SYS_mmap), [munmap] "i"(SYS_munmap), [ppoll] "i"(SYS_ppoll),
          [sigprocmask] "i"(SYS_rt_sigprocmask), [set_mask] "i"(SIG_SETMASK),
          [stack_bytes] "i"(1 << 20), [protection] "i"(PROT_READ | PROT_WRITE),
          [mapping] "i"(MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK), [no_memory] "i"(NO_MEMORY),
          [busy] "i"(LOADER_IS_BUSY), [called] "i"(CALLED));
    return (struct span){start, (size_t)(end - start)};
}

/* The instructions go into the unused rest of a module's last page of code. That rest is in use in
 * the vDSO, whose code shares a segment with its headers. */
static uint64_t find_room(const struct remote *remote, const struct c_library *library,
                          size_t bytes)
{
    uint64_t room = 0;
    FOR_EACH_MODULE (module, remote)
        if (-module->code_end % PAGE_BYTES >= bytes &&
            (module->code != module->start || module == library->module ||
             module == library->loader))
            room = module->code_end + -module->code_end % PAGE_BYTES - bytes;
    return room;
}

static uint64_t vector_states(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE ? VECTOR_STATES : 0;
}

static struct frame frame_of(const struct user_regs_struct *registers)
{
    struct user_regs_struct from = registers_as_resumed(registers);
    struct frame frame = {
        .outcome = WORKING, .vector_states = vector_states(), .patience.tv_sec = 1};
    _Static_assert(offsetof(struct user_regs_struct, rdi) ==
                       offsetof(struct frame, rdi) - offsetof(struct frame, r15),
                   "both have the registers in one order");
    memcpy((char *)&frame + offsetof(struct frame, r15), &from,
           offsetof(struct user_regs_struct, orig_rax));
    frame.pc = from.rip;
    frame.flags = from.eflags;
    return frame;
}

struct loan {
    struct remote *remote;
    struct held_thread *thread;
    struct frame frame;
    uint64_t frame_address, code;
    uint64_t waiting_mask; /* differs from the thread's own in a call such as ppoll */
};

/* The calls that have a mask of their own lose it through an errand. A signal that only such a mask
 * has kept back must not end the call, so the thread makes it anew after the handler. */
static void keep_waiting(struct loan *loan)
{
    pid_t id = loan->thread->stop.id;
    uint64_t due =
        (proc_signals(id, "\nSigPnd:") | proc_signals(id, "\nShdPnd:")) & ~loan->frame.signals;
    if (due && !(due & ~loan->waiting_mask))
        loan->thread->registers = registers_as_resumed(&loan->thread->registers);
}

/* Sends the held thread on its way. The order of the steps makes it safe to end after any. */
static bool send_off(struct loan *loan, const struct c_library *library,
                     const struct errand *errand)
{
    const struct remote *remote = loan->remote;
    struct held_thread *thread = loan->thread;
    /* The kernel forgets how much of a timed wait is left if the thread sleeps meanwhile. */
    if (library->has_other_malloc && thread->registers.orig_rax != SYS_restart_syscall &&
        is_in_system_call(&thread->registers) &&
        (int64_t)thread->registers.rax == -ERESTART_RESTARTBLOCK)
        thread->registers.rax = (uint64_t)-ERESTARTNOHAND;
    struct frame *frame = &loan->frame;
    *frame = frame_of(&thread->registers);
    loan->frame_address = thread->registers.rsp - RED_ZONE_BYTES - sizeof *frame;
    uint64_t text = loan->frame_address - errand->text.bytes;
    frame->function = errand->function;
    frame->arguments[0] = errand->text.bytes ? text : errand->arguments[0];
    frame->arguments[1] = errand->arguments[1];
    frame->explainer = errand->explainer;
    frame->errno_location = remote_export_of(remote, library->module, "__errno_location").address;
    frame->try_lock = remote_export_of(remote, library->module, "pthread_mutex_trylock").address;
    frame->unlock = remote_export_of(remote, library->module, "pthread_mutex_unlock").address;
    frame->lock = frame->try_lock && frame->unlock ? library->loader_locks : 0;

    struct user_regs_struct registers = thread->registers;
    registers.rip = loan->code;
    registers.rbx = loan->frame_address;
    registers.rsp = text - text % 16;
    registers.orig_rax = UINT64_MAX;
    registers.eflags &= ~(uint64_t)(TRAP_FLAG | DIRECTION_FLAG);
    pid_t id = thread->stop.id;
    loan->waiting_mask = proc_signals(id, "\nSigBlk:");
    bool is_sent = ptrace(PTRACE_GETSIGMASK, id, sizeof frame->signals, &frame->signals) == 0 &&
                   remote_write(remote, text, errand->text.data, errand->text.bytes) &&
                   remote_write(remote, loan->frame_address, frame, sizeof *frame) &&
                   ptrace(PTRACE_SETREGS, id, 0, &registers) == 0;
    if (!is_sent)
        return false;
    ptrace(PTRACE_SETSIGMASK, id, sizeof frame->signals,
           &(uint64_t){~(UINT64_C(1) << (SETUID_SIGNAL - 1))});
    thread_resume(&thread->stop);
    return true;
}

static bool await_outcome(struct loan *loan)
{
    struct remote *remote = loan->remote;
    uint64_t deadline_ns = time_after(now_ns(), remote->job->timeout_ns);
    for (uint64_t outcome = WORKING; outcome == WORKING;) {
        sleep_until(now_ns() + POLL_US * UINT64_C(1000));
        if (!remote_read(remote, loan->frame_address, &outcome, sizeof outcome))
            return obstacles_explain(&remote->job->target, ESRCH);
        if (outcome == WORKING && now_ns() >= deadline_ns)
            return remote_fail(remote,
                               "is still loading the runtime, on thread %d; --timeout "
                               "waits longer",
                               loan->thread->stop.id);
    }
    return true;
}

/* Holds the thread again, as it was before. If it has stopped waiting for us, it has put itself
 * back, and its frame is gone. */
static bool take_back(struct loan *loan, struct errand *errand, size_t code_bytes)
{
    struct remote *remote = loan->remote;
    struct held_thread thread;
    pid_t id = loan->thread->stop.id;
    int error =
        held_thread_take(remote, &thread, id, time_after(now_ns(), remote->job->timeout_ns));
    if (error)
        return obstacles_explain(&remote->job->target, error);
    if (thread.registers.rip - loan->code >= code_bytes ||
        thread.registers.rbx != loan->frame_address ||
        !remote_read(remote, loan->frame_address, &loan->frame, sizeof loan->frame)) {
        held_thread_let_go(remote, &thread);
        return remote_fail(remote, "went on before trace-ctl had its answer; try again");
    }
    errand->result = loan->frame.result;
    for (size_t i = 0; i + 1 < sizeof errand->complaint && (!i || errand->complaint[i - 1]); i++)
        remote_read(remote, loan->frame.explanation + i, &errand->complaint[i], 1);
    keep_waiting(loan);
    ptrace(PTRACE_SETSIGMASK, id, sizeof loan->frame.signals, &loan->frame.signals);
    ptrace(PTRACE_SETREGS, id, 0, &loan->thread->registers);
    thread.stop.is_unfinished = loan->thread->stop.is_unfinished;
    loan->thread->stop = thread.stop;
    return true;
}

void borrower_let_go(struct borrower *borrower)
{
    if (borrower->is_holding)
        held_thread_let_go(borrower->remote, &borrower->thread);
    borrower->is_holding = false;
}

/* Sets the frame's outcome. The instructions stay if a thread may still be running them. */
static bool try_errand(struct borrower *borrower, struct loan *loan, struct errand *errand)
{
    struct remote *remote = borrower->remote;
    struct span code = instructions();
    struct buffer before = {0};
    loan->code = find_room(remote, &borrower->library, code.bytes);
    bool is_sent = loan->code && remote_append(remote, loan->code, code.bytes, &before) &&
                   remote_write(remote, loan->code, code.data, code.bytes) &&
                   send_off(loan, &borrower->library, errand);
    if (!is_sent)
        remote_fail(remote, "does not let its memory be changed: %s",
                    loan->code ? strerror(errno) : "there is no room among its code");
    borrower->is_holding = !is_sent || (await_outcome(loan) && take_back(loan, errand, code.bytes));
    if (borrower->is_holding)
        remote_write(remote, loan->code, before.data, before.bytes);
    buffer_deinit(&before);
    return is_sent && borrower->is_holding;
}

bool errand_run(struct borrower *borrower, struct errand *errand)
{
    struct remote *remote = borrower->remote;
    struct loan loan = {remote, &borrower->thread, .frame.outcome = LOADER_IS_BUSY};
    uint64_t search_ns = remote->job->timeout_ns < SEARCH_S * NS_PER_S ? remote->job->timeout_ns
                                                                       : SEARCH_S * NS_PER_S;
    uint64_t deadline_ns = now_ns() + search_ns;
    while (loan.frame.outcome == LOADER_IS_BUSY) {
        borrower->is_holding = borrower->is_holding || safe_point_take(remote, &borrower->library,
                                                                       loan.thread, deadline_ns);
        if (!borrower->is_holding || !try_errand(borrower, &loan, errand))
            return false;
        /* Only the runtime can finish a transfer or a timed wait, so such a thread is kept until
         * that is loaded. */
        if (remote->finish_transfer || loan.frame.outcome != CALLED ||
            !(transfer_may_be_short(&loan.thread->registers) || loan.thread->deadline_ns))
            borrower_let_go(borrower);
    }
    return loan.frame.outcome == CALLED || remote_fail(remote, "has no memory left");
}
