/* This tool becomes the command, with the runtime preloaded. The programs that the command starts
 * inherit that. */
#include "tools/ctl/run/run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/format/preload.h"
#include "tools/analysis/base/append.h"
#include "tools/console/messages.h"
#include "tools/ctl/process/linux/traceable.h"

/* The kernel's limits on a script's first line, and on scripts as interpreters. */
enum { FIRST_LINE_BYTES = 256, INTERPRETERS = 5 };

static bool is_executable(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

/* Finds the file that execvp will run. */
static bool find_program(const char *name, char path[PATH_MAX])
{
    const char *folders = strchr(name, '/') ? "" : getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int bytes = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", bytes, folders, bytes ? "/" : "", name);
        folders += bytes;
        if (is_executable(path) || !*folders)
            return is_executable(path);
    }
}

/* Replaces the path of a script by that of its interpreter. False for any other file. */
static bool follow_script(char path[PATH_MAX])
{
    char line[FIRST_LINE_BYTES + 1];
    FILE *file = fopen(path, "re");
    bool is_script = file && fgets(line, sizeof line, file) && sscanf(line, "#! %256s", path) == 1;
    if (file)
        fclose(file);
    return is_script;
}

/* The loader preloads nothing into a program that gains privileges as it starts. */
static bool gains_privileges(const char *path)
{
    struct stat info;
    struct statvfs system;
    return stat(path, &info) == 0 && statvfs(path, &system) == 0 && !(system.f_flag & ST_NOSUID) &&
           ((info.st_mode & S_ISUID && info.st_uid != getuid()) ||
            (info.st_mode & S_ISGID && info.st_mode & S_IXGRP && info.st_gid != getgid()) ||
            (getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* A command that is not found is left to execvp, whose error says more. */
static bool check_command(const char *name)
{
    char path[PATH_MAX];
    bool is_found = find_program(name, path);
    for (int i = 0; i < INTERPRETERS && is_found && follow_script(path); i++)
        is_found = is_executable(path);
    const char *objection = !is_found ? NULL
                            : gains_privileges(path)
                                ? "is set-uid or the like, so the system loads no runtime into it; "
                                  "run trace-ctl as the file's owner, or trace a copy of the file"
                                : traceable_objection(path);
    return !objection || print_error("%s %s", path, objection);
}

static bool extend_list(const char *variable, const char *items)
{
    const char *earlier = getenv(variable);
    struct buffer list = {0};
    append_format(&list, "%s%s%s", earlier ? earlier : "", earlier && *earlier ? ":" : "", items);
    buffer_put(&list, "", 1);
    bool is_set = !list.failed && setenv(variable, (const char *)list.data, true) == 0;
    buffer_deinit(&list);
    return is_set;
}

static bool preload_runtime(void)
{
    char folder[PATH_MAX];
    if (!traceable_find_runtime(folder))
        return print_error("cannot find libtrace-first.so, which is installed with this tool");
    if (strpbrk(folder, ":;"))
        return print_error("the loader cannot use %s, since it has a colon or a semicolon", folder);
    return preload_from(folder, extend_list) || print_no_memory();
}

void run_with_runtime(char *const *command, struct span settings)
{
    if (!check_command(command[0]) || !preload_runtime())
        return;
    char *end = (char *)settings.data + settings.bytes;
    for (char *setting = (char *)settings.data; setting < end; setting += strlen(setting) + 1) {
        if (putenv(setting) != 0) {
            print_no_memory();
            return;
        }
    }
    execvp(command[0], command);
    print_error("cannot run %s: %s", command[0], strerror(errno));
}
