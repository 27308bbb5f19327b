// Confines itself or gets stuck as its argument says, and then serves.
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "serving.h"

enum { NOBODY = 65534 };

static void forbid(unsigned number)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
          !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

static void *go_on(void *unused)
{
    serve(NULL);
    exit(0);
    return unused;
}

static void ignore(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    if (!strcmp(how, "chroot"))
        CHECK(!chroot("jail") && !chdir("/"));
    if (!strcmp(how, "nobody"))
        CHECK(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
    if (!strcmp(how, "no-files"))
        forbid(SYS_openat);
    if (!strcmp(how, "no-sockets"))
        forbid(SYS_socket);
    if (!strcmp(how, "traced"))
        CHECK(!ptrace(PTRACE_TRACEME, 0, 0, 0));
    if (!strcmp(how, "asleep"))
        return write(1, "\n", 1) != 1 || nanosleep(&(struct timespec){1000, 0}, NULL);
    if (!strcmp(how, "masked")) {
        sigset_t one = {0};
        sigaddset(&one, SIGHUP);
        signal(SIGHUP, ignore);
        return write(1, "\n", 1) != 1 || ppoll(&(struct pollfd){0, POLLIN, 0}, 1, NULL, &one) != 1;
    }
    if (!strcmp(how, "polling"))
        return write(1, "\n", 1) != 1 ||
               epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 1000000);
    if (!strcmp(how, "writing")) {
        static char large[1 << 20];
        return write(2, "\n", 1) != 1 || write(1, large, sizeof large) != sizeof large;
    }
    if (!strcmp(how, "headless")) {
        start_thread(go_on, NULL);
        pthread_exit(NULL);
    }
    serve(NULL);
    return 0;
}
