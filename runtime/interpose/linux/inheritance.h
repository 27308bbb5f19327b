/* Under trace-ctl run, a program that is started with an environment of its own is traced too. It
 * gets the variables that it lacks, and its runtime takes them out again before main. Apart from
 * inheritance_begin, all of this is safe in a signal handler and in a child of vfork. */
#ifndef RUNTIME_INTERPOSE_LINUX_INHERITANCE_H
#define RUNTIME_INTERPOSE_LINUX_INHERITANCE_H

#include <alloca.h>
#include <stddef.h>

/* Once the settings have been read. */
void inheritance_begin(const char *runtime_path);

/* The environment for a new program, and the command for a shell that inherits `environ`. Each is
 * the argument itself if nothing is missing, and otherwise lies in the caller's frame. */
#define WITH_INHERITANCE(environment)                                                              \
    inheritance_environment(environment, INHERITANCE_ROOM(environment, ""))
#define COMMAND_WITH_INHERITANCE(command)                                                          \
    inheritance_command(command, INHERITANCE_ROOM(environ, command))

#define INHERITANCE_ROOM(environment, command)                                                     \
    __extension__({                                                                                \
        size_t bytes = inheritance_bytes(environment, command);                                    \
        bytes ? alloca(bytes) : NULL;                                                              \
    })

size_t inheritance_bytes(char *const *environment, const char *command);
char *const *inheritance_environment(char *const *environment, void *room);
const char *inheritance_command(const char *command, void *room);

#endif
