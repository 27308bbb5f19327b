/* Reads what /proc says about processes and threads, any of which may be gone at any moment. A
 * `task` is the id of a process or a thread in our pid namespace. For this folder, one thread at a
 * time. */
#ifndef TOOLS_CTL_PROCESS_LINUX_PROCFS_H
#define TOOLS_CTL_PROCESS_LINUX_PROCFS_H

#include "tools/ctl/process/processes.h"

/* A path in /proc. It is returned by value, so that a call can be the argument of another. */
struct proc_path {
    char text[96];
};

/* A range of addresses that is mapped from a file. */
struct proc_mapping {
    uint64_t start, end, inode;
};

__attribute__((format(printf, 2, 3))) struct proc_path proc_path(pid_t task, const char *format,
                                                                 ...);

/* Appends the contents of one of the task's files, such as "maps". Returns 0 or an errno value. */
int proc_read(pid_t task, const char *name, struct buffer *out);

/* Appends a pid_t for each entry of a folder whose name is a number. Returns 0 or an errno
 * value. */
int proc_list(const char *folder, struct buffer *ids);

/* What follows the key in a text like that of the file "status", or "". */
const char *proc_line_after(const char *text, const char *key);

uid_t proc_read_user(pid_t task);

/* `maps` is the text of the task's file "maps", ending with a NUL. */
bool proc_find_mapping(const char *maps, uint64_t address, struct proc_mapping *mapping);

/* Gives the path that a link in /proc names, without the suffix " (deleted)". */
bool proc_read_link(const char *link, char path[PATH_MAX]);

/* Finds a name by which we can open the file that the task knows as `path`. The file must have the
 * given inode, unless that is 0. The name is `path` itself if that leads to the same file. */
bool proc_reach(pid_t task, const char *path, uint64_t inode, char name[PATH_MAX]);

/* The set of signals that follows a label in a thread's file "status", or 0 if that is unknown. */
uint64_t proc_signals(pid_t id, const char *label);
uint64_t proc_signals_in(const char *status, const char *label);

#endif
