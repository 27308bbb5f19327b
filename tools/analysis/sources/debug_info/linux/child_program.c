#include "tools/analysis/sources/debug_info/child_program.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum child_outcome child_program_run(const char *const *arguments, int input, int output)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return CHILD_NO_MEMORY;
    pid_t child;
    int error = ENOMEM;
    if (posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0)
        error =
            posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOMEM)
        return CHILD_NO_MEMORY;
    if (error)
        return error == ENOENT || error == EACCES ? CHILD_MISSING : CHILD_FAILED;
    /* If SIGCHLD is ignored, the exit status is lost. The run then counts as a success, and the
     * caller notices a failure by the output. */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0 ? CHILD_SUCCEEDED : CHILD_FAILED;
}
