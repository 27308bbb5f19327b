/* The writer's thread on Linux, made with a bare clone. pthread_create would call the program's
 * malloc, keep the process alive after its last thread, and switch the C library of a
 * single-threaded program to its slower, locking paths. */
#include "runtime/platform/linux/hidden_thread.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "runtime/platform/lasting.h"
#include "runtime/platform/linux/credentials.h"
#include "runtime/platform/linux/keeper.h"
#include "runtime/platform/linux/seccomp.h"
#include "runtime/platform/linux/sockets.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

/* The demangler keeps its tables on the stack. */
enum { STACK_BYTES = 8 << 20, STATUS_LIMIT_BYTES = 1 << 16, NO_SOCKET = -1 };
enum { SLICE_MS = 100, URGENT_SLICE_NS = 200000 };

/* Sharing the root folder makes the program's chroot hold for this thread at once. The kernel
 * stores the thread's id as it starts, and clears it however the thread ends. */
enum {
    SAME_PROCESS = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS |
                   CLONE_FS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
};

static LASTING char *stack; /* a forked child uses it again, as does the next attach */

static struct hidden_thread {
    bool (*turn)(bool may_sleep);
    _Atomic int id;
    _Atomic bool is_expected; /* false while it is sent away */
    bool shares_files, is_urgent, is_batch;
    int withheld_cpu;
    /* The program's socket, while the thread is sent away and as it comes back. */
    _Atomic int outgoing;
    int incoming;
    struct socket_address address;
} hidden;

struct os_range hidden_thread_stack(void)
{
    return (struct os_range){(uintptr_t)stack, (uintptr_t)stack + STACK_BYTES + OS_PAGE_BYTES};
}

bool os_is_hidden_thread(void)
{
    return stack && (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack < STACK_BYTES;
}

bool hidden_thread_shares_files(void)
{
    return hidden.shares_files;
}

bool os_hidden_thread_has_died(void)
{
    bool is_missing = hidden.is_expected && !hidden.id;
    /* It may have been sent away between those two reads. */
    return is_missing && hidden.is_expected;
}

/* A copy of a pipe's end here would keep the pipe open after the program closed it. */
static void close_files_from(unsigned first)
{
    if (SYSCALL(SYS_close_range, first, ~0u, 0) == 0)
        return;
    struct buffer status = {0};
    os_read_path("/proc/thread-self/status", STATUS_LIMIT_BYTES, &status);
    uint64_t count = text_field(text_after(buffer_span(&status), "\nFDSize:"), 0);
    buffer_deinit(&status);
    struct rlimit limit = {0};
    if (count == 0 && SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit) == 0)
        count = limit.rlim_cur;
    for (uint64_t file = first; file < count; file++)
        SYSCALL(SYS_close, file);
}

/* A batch thread preempts nobody when it wakes, and with a long slice it is preempted by any thread
 * that wakes. Its share of the processor stays the same. Kernels before 6.12 ignore the slice.
 * An urgent thread is the opposite. A policy that the program has chosen stays. */
static void choose_policy(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes = {0};
    if (!credentials_have_first_filters() ||
        SYSCALL(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != (hidden.is_batch ? SCHED_BATCH : SCHED_OTHER))
        return;
    attributes.policy = hidden.is_urgent ? SCHED_OTHER : SCHED_BATCH;
    attributes.slice_ns = hidden.is_urgent ? URGENT_SLICE_NS : SLICE_MS * NS_PER_MS;
    if (SYSCALL(SYS_sched_setattr, 0, &attributes, 0) == 0)
        hidden.is_batch = !hidden.is_urgent;
}

void os_make_hidden_thread_urgent(bool is_urgent)
{
    if (hidden.is_urgent == is_urgent)
        return;
    hidden.is_urgent = is_urgent;
    choose_policy();
}

/* If the program has moved to another network namespace, its socket has no address here, so the
 * thread fetches a copy from the program's table of descriptors. */
static bool send_files(int programs_socket)
{
    credentials_end();
    int numbers[HIDDEN_FILES_LIMIT] = {0};
    struct socket_message message = {numbers, .bytes = sizeof numbers};
    for (int file = 0; file < HIDDEN_FILES_LIMIT; file++)
        if (SYSCALL(SYS_fcntl, file, F_GETFD) >= 0) {
            numbers[message.file_count] = message.files[message.file_count] = file;
            message.file_count++;
        }
    message.peer = hidden.address;
    int socket = socket_open(NULL);
    int error = socket_send(socket, &message, false);
    os_close(socket);
    if (error) {
        int process = (int)SYSCALL(SYS_pidfd_open, SYSCALL(SYS_getpid));
        socket = (int)SYSCALL(SYS_pidfd_getfd, process, programs_socket);
        error = socket_send(socket, &message, false);
        os_close(process);
        os_close(socket);
    }
    return !error;
}

/* Each descriptor gets the number that it had, by way of one that is out of their range. */
static void receive_files(int socket)
{
    SYSCALL(SYS_dup3, socket, 0, 0);
    close_files_from(1);
    int numbers[HIDDEN_FILES_LIMIT];
    struct socket_message message = {numbers, .bytes = sizeof numbers};
    /* Anyone can send to the address. */
    for (int error = 0; error != -EAGAIN && error != -EPERM && message.pid != os_process_id();) {
        while (message.file_count)
            os_close(message.files[--message.file_count]);
        error = socket_receive(0, &message, 0);
    }
    os_close(0);
    for (size_t i = 0; i < message.file_count; i++) {
        SYSCALL(SYS_dup3, message.files[i], HIDDEN_FILES_LIMIT + i, 0);
        os_close(message.files[i]);
    }
    for (size_t i = 0; i < message.file_count; i++)
        SYSCALL(SYS_dup3, HIDDEN_FILES_LIMIT + i, numbers[i], O_CLOEXEC);
    close_files_from(HIDDEN_FILES_LIMIT);
}

static void run(void)
{
    SYSCALL(SYS_prctl, PR_SET_NAME, "trace-writer");
    hidden.is_batch = false;
    if (hidden.shares_files && !machine_is_valgrind())
        hidden.shares_files = SYSCALL(SYS_unshare, CLONE_FILES) != 0;
    if (hidden.incoming != NO_SOCKET)
        receive_files(hidden.incoming);
    else if (!hidden.shares_files)
        close_files_from(0);
    for (;;) {
        credentials_begin();
        if (hidden.incoming != NO_SOCKET)
            keeper_hold_folder();
        choose_policy();
        bool goes_on = true;
        while (goes_on && hidden.outgoing == NO_SOCKET)
            goes_on = hidden.turn(true);
        if (!goes_on)
            break;
        if (send_files(hidden.outgoing)) {
            hidden.is_expected = false;
            break;
        }
        hidden.outgoing = NO_SOCKET;
    }
    for (;;)
        if (SYSCALL(SYS_exit, 0) != 0)
            os_sleep(NS_PER_S);
}

static int start(void)
{
    seccomp_pass_to_hidden_thread();
    long result = seccomp_forbids(SYS_clone, SAME_PROCESS) ? -EPERM : -EINVAL;
    if (result == -EINVAL && !hidden.shares_files)
        result = machine_start_thread(SAME_PROCESS, stack + STACK_BYTES, run, &hidden.id);
    /* Emulators make only threads like those of the C library. */
    if (result == -EINVAL) {
        hidden.shares_files = true;
        result =
            machine_start_thread(SAME_PROCESS | CLONE_FILES, stack + STACK_BYTES, run, &hidden.id);
    }
    hidden.is_expected = true;
    return result < 0 ? (int)result : 0;
}

int os_start_hidden_thread(bool (*turn)(bool may_sleep))
{
    if (!stack)
        stack = os_map(STACK_BYTES + OS_PAGE_BYTES);
    if (!stack)
        return -ENOMEM;
    SYSCALL(SYS_mprotect, stack, OS_PAGE_BYTES, PROT_NONE);
    hidden = (struct hidden_thread){turn, .shares_files = machine_is_valgrind(), .withheld_cpu = -1,
                                    .outgoing = NO_SOCKET, .incoming = NO_SOCKET};
    return start();
}

void hidden_thread_unshare_folders(void)
{
    SYSCALL(SYS_unshare, CLONE_FS);
}

int hidden_thread_send_away(void (*wake)(void))
{
    int id = hidden.id;
    hidden.address = socket_address_of("trace-writer", os_random());
    int socket = hidden.shares_files || !id ? -EINVAL : socket_open(&hidden.address);
    if (socket < 0)
        return -EINVAL;
    hidden.outgoing = socket;
    while (hidden.outgoing != NO_SOCKET && os_thread_exists((uint64_t)id)) {
        wake();
        os_sleep(NS_PER_MS / 10);
    }
    bool has_left =
        atomic_exchange(&hidden.outgoing, NO_SOCKET) != NO_SOCKET && !hidden.is_expected;
    if (!has_left)
        os_close(socket);
    /* Its id is freed just before it leaves the list of threads. */
    os_sleep(NS_PER_MS / 10);
    return has_left ? socket : -EINVAL;
}

int hidden_thread_bring_back(int socket)
{
    hidden.incoming = socket;
    int error = start();
    os_close(socket);
    return error;
}

bool os_stand_in(void)
{
    return false;
}

void os_hidden_thread_rests(bool is_resting)
{
    (void)is_resting;
}

bool os_has_lost_threads(void)
{
    return false;
}

int os_pin_hidden_thread(const struct os_cpu_set *cpus)
{
    return credentials_have_first_filters()
               ? (int)SYSCALL(SYS_sched_setaffinity, 0, sizeof cpus->bits, cpus->bits)
               : -EPERM;
}

/* The kernel refuses an empty set, which leaves the thread where it was. */
void os_steer_hidden_thread(int avoided_cpu)
{
    cpu_set_t allowed = {0};
    if (!credentials_have_first_filters() ||
        SYSCALL(SYS_sched_getaffinity, 0, sizeof allowed, &allowed) < 0)
        return;
    if (hidden.withheld_cpu >= 0)
        CPU_SET((size_t)hidden.withheld_cpu, &allowed);
    bool withholds = avoided_cpu >= 0 && CPU_ISSET((size_t)avoided_cpu, &allowed);
    if (withholds)
        CPU_CLR((size_t)avoided_cpu, &allowed);
    if (SYSCALL(SYS_sched_setaffinity, 0, sizeof allowed, &allowed) == 0)
        hidden.withheld_cpu = withholds ? avoided_cpu : -1;
}
