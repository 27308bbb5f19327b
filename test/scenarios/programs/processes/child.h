// Waits for child processes.
#ifndef SCENARIOS_CHILD_H
#define SCENARIOS_CHILD_H

#include "../program.h"

#include <sys/wait.h>
#include <unistd.h>

SHARED void await_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

#endif
