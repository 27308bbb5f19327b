// Does what its arguments say, in order, as servers and sandboxes do. The table at the end has the
// words. The steps between `fork` and `end` are a child's.
#include "../program.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <trace/trace.h>

enum { USER = 4321, GROUP = 8765, MOST_CALLS = 64 };

static char **next;
static pid_t first_process;
static const char *value;

PLAIN static void take_steps(void);

PLAIN static long number(void)
{
    return strtol(value, NULL, 0);
}

NOINLINE static void work(void)
{
    WORK();
}

NOINLINE static void other_work(void)
{
    WORK();
}

PLAIN static void do_work(void)
{
    for (long calls = number(); calls > 0; calls--)
        work();
}

PLAIN static void do_fork(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    while (child && strcmp(*next++, "end") != 0)
        continue;
}

PLAIN static void end(void)
{
    exit(0);
}

PLAIN static void do_wait(void)
{
    while (wait(NULL) > 0)
        continue;
    CHECK(waitpid(-1, NULL, WNOHANG | (getpid() == 1 ? 0 : __WALL)) == -1);
}

// For a child of the first process, which waits here until that has ended.
PLAIN static void outlive(void)
{
    while (getppid() == first_process)
        sleep_ns(MS);
}

PLAIN static void do_pause(void)
{
    printf("%ld\n", (long)gettid());
    fflush(stdout);
    getchar();
}

PLAIN static void do_sleep(void)
{
    sleep_ns(number() * MS);
}

PLAIN static void shell(void)
{
    CHECK(system(value) == 0);
}

PLAIN static void spawn(void)
{
    pid_t child;
    CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", (char *)value, NULL},
                      (char *[]){NULL}) == 0);
}

PLAIN static void replace(void)
{
    CHECK(execl("/absent", "absent", NULL) == -1 && errno == ENOENT);
    CHECK(execlp("sh", "sh", "-c", value, NULL) == 0);
}

PLAIN static void fail_to_replace(void)
{
    execv("/absent", (char *[]){"absent", NULL});
    _exit(127);
}

PLAIN static void leave_quickly(void)
{
    quick_exit(0);
}

PLAIN static void adopt_orphans(void)
{
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
}

// Only the program's own children may show, however many there are.
PLAIN static void count_children(void)
{
    long count = 0;
    while (wait(NULL) > 0)
        count++;
    CHECK(count == number());
}

PLAIN static void leave(void)
{
    _exit((int)number());
}

PLAIN static void detach(void)
{
    CHECK(daemon(1, 1) == 0);
}

// A snapshot that is given a path must fail.
PLAIN static void snapshot(void)
{
    CHECK((trace_snapshot(*value ? value : NULL) == 0) == !*value);
}

PLAIN static void *go_on(void *unused)
{
    (void)unused;
    take_steps();
    exit(0);
}

PLAIN static void end_first_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, go_on, NULL) == 0);
    syscall(SYS_exit, 0);
}

PLAIN static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

PLAIN static void crowd(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_t thread;
    for (long count = number(); count > 0; count--)
        CHECK(pthread_create(&thread, &attributes, rest, NULL) == 0);
}

// Privileges.

PLAIN static void drop_root(void)
{
    CHECK(setgroups(0, NULL) == 0 && setgid(GROUP) == 0 && setuid(USER) == 0);
}

PLAIN static void drop_root_by_system_calls(void)
{
    CHECK(syscall(SYS_setgroups, 0, NULL) == 0 &&
          syscall(SYS_setresgid, GROUP, GROUP, GROUP) == 0 &&
          syscall(SYS_setresuid, USER, USER, USER) == 0);
}

PLAIN static void set_effective_user(void)
{
    CHECK(seteuid((uid_t)number()) == 0);
}

PLAIN static void set_both_users(void)
{
    CHECK(setreuid(USER, USER) == 0);
}

PLAIN static void set_group(void)
{
    CHECK(setgid(GROUP) == 0);
}

PLAIN static void set_groups(void)
{
    CHECK(setgroups(2, (gid_t[]){7, 1234}) == 0);
}

PLAIN static void keep_capabilities(void)
{
    CHECK(prctl(PR_SET_KEEPCAPS, 1) == 0);
}

PLAIN static void set_capabilities(void)
{
    struct __user_cap_data_struct sets[2] = {{(unsigned)number(), (unsigned)number(), 0}};
    CHECK(syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                  sets) == 0);
}

PLAIN static void bound_capabilities(void)
{
    CHECK(prctl(PR_CAPBSET_DROP, CAP_NET_RAW) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
}

PLAIN static void enter_jail(void)
{
    CHECK(chroot(value) == 0 && chdir("/") == 0);
}

PLAIN static void forbid_files(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
}

// Sandboxes.

// The value is numbers of system calls, which get the first action. All others get the second.
PLAIN static struct sock_fprog filter(unsigned listed, unsigned others)
{
    static struct sock_filter code[2 * MOST_CALLS + 2];
    struct sock_filter *at = code;
    *at++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (char *rest = (char *)value; *rest; rest += *rest == ',') {
        *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, (unsigned)strtol(rest, &rest, 10),
                                             0, 1);
        *at++ = (struct sock_filter)BPF_STMT(BPF_RET, listed);
    }
    *at++ = (struct sock_filter)BPF_STMT(BPF_RET, others);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return (struct sock_fprog){(unsigned short)(at - code), code};
}

// The first two calls are how libseccomp finds out what the kernel can do.
PLAIN static void install(struct sock_fprog program)
{
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1 && errno == EINVAL);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL) == -1 &&
          errno == EFAULT);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0);
}

PLAIN static void deny(void)
{
    install(filter(SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW));
}

PLAIN static void allow(void)
{
    install(filter(SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS));
}

PLAIN static void deny_to_thread(void)
{
    struct sock_fprog program = filter(SECCOMP_RET_TRAP, SECCOMP_RET_ALLOW);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

PLAIN static void *deny_and_end(void *unused)
{
    deny_to_thread();
    return unused;
}

PLAIN static void deny_to_other_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, deny_and_end, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
}

PLAIN static void work_in_strict_mode(void)
{
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    do_work();
    syscall(SYS_exit, 0);
}

// The runtime cannot see a call that does not pass the C library.
PLAIN static void deny_unseen(void)
{
    struct sock_fprog program = filter(SECCOMP_RET_KILL_THREAD, SECCOMP_RET_ALLOW);
    long result = SYS_seccomp;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(SECCOMP_SET_MODE_FILTER), "S"(SECCOMP_FILTER_FLAG_TSYNC), "d"(&program)
                     : "rcx", "r11", "memory");
    CHECK(result == 0);
}

PLAIN static void do_unshare(void)
{
    CHECK(unshare((int)number()) == 0);
    CHECK(unshare(1) == -1 && errno == EINVAL);
}

PLAIN static void do_setns(void)
{
    CHECK(setns(open(value, O_RDONLY), 0) == 0);
}

PLAIN static void lock_memory(void)
{
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) == 0);
    if (geteuid() == 0 && number())
        drop_root();
    char *before = malloc((size_t)number() << 20);
    KEEP(before);
    printf("mlockall: %d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
    printf("locked MiB: %ld\n", process_status("VmLck: %ld") >> 10);
}

PLAIN static void allocate(void)
{
    printf("allocated: %d\n", malloc((size_t)number() << 20) != NULL);
}

// Signals.

PLAIN static void block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &all) == 0 && sigismember(&all, SIGBUS));
}

PLAIN static void *block_and_end(void *unused)
{
    block_signals();
    return unused;
}

PLAIN static void block_in_other_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, block_and_end, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
}

PLAIN static void ignore_bus_error(void)
{
    CHECK(signal(SIGBUS, SIG_IGN) == SIG_DFL);
}

PLAIN static void raise_signal(void)
{
    syscall(SYS_kill, getpid(), number());
}

PLAIN static void on_bus_error(int signal_number)
{
    CHECK(write(STDOUT_FILENO, "SIGBUS\n", 7) == 7);
    _exit(signal_number);
}

PLAIN static void handle_bus_error(void)
{
    struct sigaction action;
    CHECK(signal(SIGBUS, on_bus_error) == SIG_DFL);
    CHECK(sigaction(SIGBUS, NULL, &action) == 0 && action.sa_handler == on_bus_error);
}

PLAIN static void cause_bus_error(void)
{
    volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    printf("%d\n", *page);
}

PLAIN static void await_bus_error(void)
{
    sigset_t bus;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    CHECK(kill(getpid(), SIGBUS) == 0 && sigwaitinfo(&bus, NULL) == SIGBUS);
}

static const struct {
    const char *word;
    void (*take)(void);
} steps[] = {
    {"work", do_work},
    {"other-work", other_work},
    {"fork", do_fork},
    {"end", end},
    {"wait", do_wait},
    {"outlive", outlive},
    {"pause", do_pause},
    {"sleep", do_sleep},
    {"sh", shell},
    {"spawn", spawn},
    {"exec", replace},
    {"_exit", leave},
    {"failed-exec", fail_to_replace},
    {"quick-exit", leave_quickly},
    {"adopt", adopt_orphans},
    {"children", count_children},
    {"deny-to-other-thread", deny_to_other_thread},
    {"strict", work_in_strict_mode},
    {"block-in-other-thread", block_in_other_thread},
    {"ignore-bus", ignore_bus_error},
    {"raise", raise_signal},
    {"abort", abort},
    {"daemon", detach},
    {"snapshot", snapshot},
    {"end-first-thread", end_first_thread},
    {"crowd", crowd},
    {"drop", drop_root},
    {"raw-drop", drop_root_by_system_calls},
    {"seteuid", set_effective_user},
    {"setreuid", set_both_users},
    {"setgid", set_group},
    {"setgroups", set_groups},
    {"keepcaps", keep_capabilities},
    {"capset", set_capabilities},
    {"bound", bound_capabilities},
    {"chroot", enter_jail},
    {"no-files", forbid_files},
    {"deny", deny},
    {"allow", allow},
    {"deny-to-thread", deny_to_thread},
    {"deny-unseen", deny_unseen},
    {"unshare", do_unshare},
    {"setns", do_setns},
    {"mlockall", lock_memory},
    {"malloc", allocate},
    {"block", block_signals},
    {"handle-bus", handle_bus_error},
    {"cause-bus", cause_bus_error},
    {"await-bus", await_bus_error},
};

PLAIN static void take_steps(void)
{
    while (*next) {
        const char *word = *next++;
        size_t bytes = strcspn(word, "="), i = 0;
        value = word + bytes + (word[bytes] != '\0');
        while (strlen(steps[i].word) != bytes || strncmp(steps[i].word, word, bytes) != 0)
            CHECK(++i < sizeof steps / sizeof *steps);
        steps[i].take();
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    next = argv + 1;
    first_process = getpid();
    take_steps();
    return 0;
}
