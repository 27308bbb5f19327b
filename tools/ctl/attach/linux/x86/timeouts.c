#include "tools/ctl/attach/linux/x86/timeouts.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "core/base/array.h"
#include "core/format/attach_block.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/ctl/attach/linux/x86/held_threads.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/waiting.h"

enum { PROCESSOR_FIELD = 39, FIELD_AFTER_NAME = 3 };

static const struct wait {
    uint64_t number;
    enum { IN_MS, IN_MEMORY, TO_RECEIVE, TO_SEND } kind;
    unsigned argument; /* which has the timeout, or the socket */
} WAITS[] = {
    {SYS_epoll_wait, IN_MS, 3},        {SYS_epoll_pwait, IN_MS, 3},
    {SYS_epoll_pwait2, IN_MEMORY, 3},  {SYS_rt_sigtimedwait, IN_MEMORY, 2},
    {SYS_semtimedop, IN_MEMORY, 3},    {SYS_io_getevents, IN_MEMORY, 4},
    {SYS_io_pgetevents, IN_MEMORY, 4}, {SYS_read, TO_RECEIVE, 0},
    {SYS_readv, TO_RECEIVE, 0},        {SYS_recvfrom, TO_RECEIVE, 0},
    {SYS_recvmsg, TO_RECEIVE, 0},      {SYS_recvmmsg, TO_RECEIVE, 0},
    {SYS_accept, TO_RECEIVE, 0},       {SYS_accept4, TO_RECEIVE, 0},
    {SYS_write, TO_SEND, 0},           {SYS_writev, TO_SEND, 0},
    {SYS_sendto, TO_SEND, 0},          {SYS_sendmsg, TO_SEND, 0},
    {SYS_sendmmsg, TO_SEND, 0},        {SYS_sendfile, TO_SEND, 0},
    {SYS_connect, TO_SEND, 0},
};

/* This goes below the red zone, and finish_transfer knows the places of the first eight words. */
struct frame {
    uint64_t number, rsi, rdx, pc, rdi, r10, r8;
    int64_t result_at_end;
    struct timespec left;
    struct pollfd socket;
};

struct sleep {
    uint64_t since_ns, switches, pc;
};

static struct keyed_table sleeps = {.item_bytes = sizeof(struct sleep)};

/* Its time is by the clock of the processor on which the thread ran last, and 0 if unknown. */
static struct sleep read_schedule(pid_t id)
{
    struct buffer contents = {0};
    proc_read(id, "sched", &contents);
    const char *text = terminated(&contents);
    const char *ran = proc_line_after(proc_line_after(text, "\nse.exec_start"), ":");
    const char *switches = proc_line_after(proc_line_after(text, "\nnr_voluntary_switches"), ":");
    struct sleep sleep = {(uint64_t)(strtod(ran, NULL) * NS_PER_MS), strtoull(switches, NULL, 10),
                          0};
    buffer_deinit(&contents);
    return sleep;
}

static size_t read_processor(pid_t id)
{
    struct buffer contents = {0};
    proc_read(id, "stat", &contents);
    const char *field = strrchr(terminated(&contents), ')');
    for (int i = FIELD_AFTER_NAME; field && i <= PROCESSOR_FIELD; i++)
        field = strchr(field + 1, ' ');
    size_t processor = field ? strtoul(field, NULL, 10) : CPU_SETSIZE;
    buffer_deinit(&contents);
    return processor;
}

/* Each processor's clock leaves out its interrupts, and can only be read by running there. Asking
 * for our CPU time brings the reading up to date. Returns 0 if the processor is not ours to use. */
static uint64_t clock_of_processor(size_t processor)
{
    static struct {
        uint64_t theirs_ns, ours_ns;
    } readings[CPU_SETSIZE];
    cpu_set_t before, only;
    if (processor >= CPU_SETSIZE || sched_getaffinity(0, sizeof before, &before) != 0)
        return 0;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    if (!readings[processor].theirs_ns && sched_setaffinity(0, sizeof only, &only) == 0) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
        readings[processor].theirs_ns = read_schedule(getpid()).since_ns;
        readings[processor].ours_ns = now_ns();
        sched_setaffinity(0, sizeof before, &before);
    }
    uint64_t theirs_ns = readings[processor].theirs_ns;
    return theirs_ns ? theirs_ns + now_ns() - readings[processor].ours_ns : 0;
}

static const struct wait *find_wait(uint64_t number)
{
    for (const struct wait *wait = WAITS; wait < WAITS + COUNT_OF(WAITS); wait++)
        if (wait->number == number)
            return wait;
    return NULL;
}

/* glibc and musl give registers different types. */
static __typeof__((struct user_regs_struct){0}.rax) *
    argument_of(struct user_regs_struct *registers, const struct wait *wait)
{
    __typeof__(registers->rax) *places[] = {&registers->rdi, &registers->rsi, &registers->rdx,
                                            &registers->r10, &registers->r8};
    return places[wait->argument];
}

/* A timeout in a register is not put back. Only the C library is known not to use it again. */
static bool may_have_timeout(const struct remote *remote, pid_t id, const struct wait *wait,
                             uint64_t argument, uint64_t pc)
{
    const struct remote_module *module = remote_module_at(remote, pc);
    struct stat file;
    if (wait->kind == IN_MS)
        return (int)argument > 0 && module &&
               remote_export_of(remote, module, "gnu_get_libc_version").address;
    if (wait->kind == IN_MEMORY)
        return argument != 0;
    return stat(proc_path(id, "fd/%d", (int)argument).text, &file) == 0 && S_ISSOCK(file.st_mode);
}

void timeouts_look(const struct remote *remote, pid_t id)
{
    enum { NUMBER, ARGUMENTS, PC = 8, FIELDS };
    struct buffer contents = {0};
    proc_read(id, "syscall", &contents);
    char *text = (char *)terminated(&contents);
    uint64_t fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = strtoull(text, &text, 0);
    buffer_deinit(&contents);
    const struct wait *wait = fields[PC] ? find_wait(fields[NUMBER]) : NULL;
    if (!wait ||
        !may_have_timeout(remote, id, wait, fields[ARGUMENTS + wait->argument], fields[PC]))
        return;
    struct sleep seen = read_schedule(id);
    uint64_t slept_ns = less(clock_of_processor(read_processor(id)), seen.since_ns);
    struct sleep *sleep = seen.since_ns ? keyed_table_put(&sleeps, KEY_OF_ID((uint64_t)id)) : NULL;
    if (sleep)
        *sleep = (struct sleep){now_ns() - slept_ns, seen.switches, fields[PC]};
}

static uint64_t filter_count(pid_t id)
{
    struct buffer contents = {0};
    proc_read(id, "status", &contents);
    uint64_t count =
        strtoull(proc_line_after(terminated(&contents), "\nSeccomp_filters:"), NULL, 10);
    buffer_deinit(&contents);
    return count;
}

/* A thread with a seccomp filter of its own may be forbidden to call ppoll. */
static struct timespec timeout_of_socket(const struct remote *remote, pid_t id, int socket,
                                         int option)
{
    struct timeval timeout = {0};
    uint64_t filters = filter_count(id);
    if (filters && filters > filter_count(remote->writer ? remote->writer : remote->pid))
        return (struct timespec){0};
    int process = (int)syscall(SYS_pidfd_open, remote->pid, 0);
    int copy = (int)syscall(SYS_pidfd_getfd, process, socket, 0);
    getsockopt(copy, SOL_SOCKET, option, &timeout, &(socklen_t){sizeof timeout});
    close(copy);
    close(process);
    return (struct timespec){timeout.tv_sec, timeout.tv_usec * 1000};
}

/* Returns 0 if there is none, or one so long that its end does not matter. */
static uint64_t timeout_ns(const struct remote *remote, pid_t id, struct user_regs_struct registers)
{
    const struct wait *wait = find_wait(registers.orig_rax);
    struct timespec timeout = {0};
    if (!wait)
        return 0;
    uint64_t argument = *argument_of(&registers, wait);
    if (wait->kind == IN_MS)
        return (int)argument > 0 ? (uint32_t)argument * NS_PER_MS : 0;
    if (wait->kind == IN_MEMORY)
        remote_read(remote, argument, &timeout, sizeof timeout);
    else
        timeout = timeout_of_socket(remote, id, (int)argument,
                                    wait->kind == TO_SEND ? SO_SNDTIMEO : SO_RCVTIMEO);
    return (uint64_t)timeout.tv_sec < INT32_MAX
               ? (uint64_t)timeout.tv_sec * NS_PER_S + (uint64_t)timeout.tv_nsec
               : 0;
}

/* thread_stop.h gives this result to a call that the stop has made fail. */
static bool is_broken_off(const struct user_regs_struct *registers)
{
    return is_in_system_call(registers) && (int64_t)registers->rax == -ERESTARTNOHAND;
}

/* The stop itself is one switch. After more, the thread is in another call. */
uint64_t timeouts_deadline_ns(const struct remote *remote, pid_t id,
                              const struct user_regs_struct *registers)
{
    const struct sleep *sleep = keyed_table_find(&sleeps, KEY_OF_ID((uint64_t)id));
    uint64_t ns = sleep && sleep->pc == registers->rip && is_broken_off(registers) &&
                          read_schedule(id).switches == sleep->switches + 1
                      ? timeout_ns(remote, id, *registers)
                      : 0;
    return ns ? sleep->since_ns + ns : 0;
}

/* The call looks as if it had been broken off there, so a signal that is due still ends it. */
static void move_to_runtime(const struct remote *remote, const struct wait *wait,
                            struct user_regs_struct *registers, struct timespec left)
{
    struct user_regs_struct next = *registers;
    struct frame frame = {
        wait->number, next.rsi,
        next.rdx,     next.rip,
        next.rdi,     next.r10,
        next.r8,      wait->number == SYS_connect ? -EINPROGRESS : -EAGAIN,
        left,         {(int)next.rdi, wait->kind == TO_SEND ? POLLOUT : POLLIN, 0}};
    next.rsp -= ATTACH_TRANSFER_FRAME_BYTES;
    next.rip = remote->finish_transfer + SYSTEM_CALL_BYTES +
               (wait->kind == IN_MEMORY ? ATTACH_FINISH_WAIT_AT : ATTACH_AWAIT_SOCKET_AT);
    if (wait->kind == IN_MEMORY) {
        *argument_of(&next, wait) = next.rsp + offsetof(struct frame, left);
    } else {
        next.orig_rax = SYS_ppoll;
        next.rdi = next.rsp + offsetof(struct frame, socket);
        next.rsi = 1;
        next.rdx = next.rsp + offsetof(struct frame, left);
        next.r10 = 0;
    }
    if (remote_write(remote, next.rsp, &frame, sizeof frame))
        *registers = next;
}

void timeouts_shorten(const struct remote *remote, struct user_regs_struct *registers,
                      uint64_t deadline_ns)
{
    const struct wait *wait =
        find_wait(is_in_system_call(registers) ? registers->orig_rax : registers->rax);
    uint64_t ns = less(deadline_ns, now_ns());
    struct timespec left = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    if (wait->kind == IN_MS)
        *argument_of(registers, wait) = (ns + NS_PER_MS - 1) / NS_PER_MS;
    else if (!remote->finish_transfer || !is_broken_off(registers))
        return;
    else if (wait->kind == IN_MEMORY &&
             registers->rip == remote->finish_transfer + ATTACH_FINISH_WAIT_AT + SYSTEM_CALL_BYTES)
        remote_write(remote, *argument_of(registers, wait), &left, sizeof left);
    else
        move_to_runtime(remote, wait, registers, left);
}
