/* Starts a command with the runtime in it. The folder of each system implements it. */
#ifndef TOOLS_CTL_RUN_RUN_H
#define TOOLS_CTL_RUN_RUN_H

#include "core/base/buffer.h"

/* Each setting is NAME=VALUE with a NUL after it. This tool ends as the command does, so the
 * function returns only if the command cannot be started, and has then printed why. */
void run_with_runtime(char *const *command, struct span settings);

#endif
