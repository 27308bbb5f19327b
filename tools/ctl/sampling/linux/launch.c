#include "tools/ctl/sampling/linux/launch.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__((noreturn)) void run_when_told(int socket, char *const *command)
{
    signal(SIGXFSZ, SIG_DFL);
    if (read(socket, &(char){0}, 1) == 1) {
        execvp(command[0], command);
        send(socket, &(int){errno}, sizeof(int), MSG_NOSIGNAL);
    }
    _exit(127);
}

int launch_prepare(struct launch *launch, char *const *command)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    *launch = (struct launch){fork(), sockets[0]};
    int error = launch->pid < 0 ? errno : 0;
    if (launch->pid <= 0)
        close(sockets[0]);
    if (launch->pid == 0)
        run_when_told(sockets[1], command);
    close(sockets[1]);
    return error;
}

static volatile sig_atomic_t command_pid;

/* A signal from the terminal has reached the command already. */
static void pass_on(int number, siginfo_t *details, void *unused)
{
    (void)unused;
    int error = errno;
    if (details->si_code == SI_USER && details->si_pid != command_pid)
        kill(command_pid, number);
    errno = error;
}

void launch_pass_signals_on(pid_t pid)
{
    static const int SIGNALS[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    command_pid = pid;
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++)
        sigaction(SIGNALS[i], pid ? &action : &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

/* A successful exec closes the other end. */
int launch_finish(const struct launch *launch, bool runs)
{
    int error = 0;
    if (runs && send(launch->socket, "", 1, MSG_NOSIGNAL) == 1)
        recv(launch->socket, &error, sizeof error, MSG_WAITALL);
    close(launch->socket);
    if (!runs || error)
        waitpid(launch->pid, NULL, 0);
    return error;
}
