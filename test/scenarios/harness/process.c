/* Runs shell commands, each in a process group of its own so that a hung one can be ended whole. */
#include "process.h"

#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LIMIT_S = 90 };

static _Noreturn void become(const char *command, int in, int out, int err)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    /* An inherited SIG_IGN would hide a SIGPIPE or SIGXFSZ that the runtime lets through. */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execlp("bash", "bash", "-c", command, (char *)NULL);
    _exit(127);
}

struct process process_start(const char *command)
{
    scratch_log(command);
    int in[2], out[2], err[2];
    require(pipe(in) == 0 && pipe(out) == 0 && pipe(err) == 0, "pipe: %s", strerror(errno));
    pid_t pid = fork();
    require(pid >= 0, "fork: %s", strerror(errno));
    if (pid == 0)
        become(command, in[0], out[1], err[1]);
    close(in[0]);
    close(out[1]);
    close(err[1]);
    return (struct process){command, pid, in[1], out[0], err[0], LIMIT_S};
}

static _Noreturn void give_up(const struct process *process, const char *reason)
{
    kill(-process->pid, SIGKILL);
    waitpid(process->pid, NULL, 0);
    require(false, "`%s` %s", process->command, reason);
    _exit(1);
}

void process_await_line(const struct process *process)
{
    struct pollfd out = {.fd = process->out, .events = POLLIN};
    for (char byte = 0; byte != '\n';)
        if (poll(&out, 1, process->limit_s * 1000) <= 0 || read(process->out, &byte, 1) != 1)
            give_up(process, "did not print a line");
}

static void check_deadline(const struct process *process, time_t start)
{
    if (time(NULL) - start > process->limit_s)
        give_up(process, text("still runs after %d s", process->limit_s));
}

static void collect(const struct process *process, time_t start, struct outcome *outcome)
{
    size_t sizes[2];
    FILE *copies[] = {open_memstream(&outcome->out, &sizes[0]),
                      open_memstream(&outcome->err, &sizes[1])};
    struct pollfd pipes[] = {{process->out, POLLIN, 0}, {process->err, POLLIN, 0}};
    while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
        check_deadline(process, start);
        if (poll(pipes, 2, 1000) <= 0)
            continue;
        for (size_t i = 0; i < 2; i++) {
            if (!pipes[i].revents)
                continue;
            char block[1 << 16];
            ssize_t bytes = read(pipes[i].fd, block, sizeof block);
            if (bytes > 0) {
                fwrite(block, 1, (size_t)bytes, copies[i]);
            } else {
                close(pipes[i].fd);
                pipes[i].fd = -1;
            }
        }
    }
    fclose(copies[0]);
    fclose(copies[1]);
}

struct outcome process_finish(struct process process)
{
    time_t start = time(NULL);
    struct outcome outcome = {.pid = process.pid};
    close(process.in);
    collect(&process, start, &outcome);
    int status = 0;
    while (waitpid(process.pid, &status, WNOHANG) == 0) {
        check_deadline(&process, start);
        usleep(200);
    }
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    return outcome;
}

struct outcome run(const char *format, ...)
{
    FORMAT_INTO(command, format);
    return process_finish(process_start(command));
}

struct outcome run_ok(const char *format, ...)
{
    FORMAT_INTO(command, format);
    struct outcome outcome = process_finish(process_start(command));
    require(outcome.status == 0, "`%s` gave status %d:\n%s", command, outcome.status, outcome.err);
    return outcome;
}
