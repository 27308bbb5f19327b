/* Starts the command that ends trace-ctl's own command line, on Windows. For the main thread. */
#ifndef TOOLS_CTL_PROCESS_WINDOWS_LAUNCH_H
#define TOOLS_CTL_PROCESS_WINDOWS_LAUNCH_H

#include "tools/platform/windows/win32.h"

/* `command` has to be the last words of our arguments, because the new process gets them as they
 * were typed: programs differ in how they read quotes. It shares our streams, our environment and
 * the console as we found it. Its first thread is suspended. On failure GetLastError says why. */
bool launch_suspended(char *const *command, PROCESS_INFORMATION *started);

/* Finds the file that a command's first word stands for, as cmd.exe would: in the current folder
 * or on the PATH, with or without the ending of a program or a batch file. */
bool launch_find(const char *name, char path[PATH_MAX]);

#endif
