/* A process may be unable to write where the user wants its trace, because it runs as another user
 * or sees other files. It then gets a folder of its own among its temporary files. A courier, which
 * is a process of ours, takes each trace from there once it is whole, even if the process ends
 * before any detach. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_STAGING_H
#define TOOLS_CTL_ATTACH_LINUX_STAGING_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct staging {
    int parent, folder;
    char name[32];
    char path[PATH_MAX]; /* as the process sees it */
};

/* Whether the path leads to the same file for the task as for us. */
bool staging_sees_same(pid_t task, const char *path);

/* Makes the folder in the first place, from `*place` on, where that works, and moves past it.
 * Returns false if none is left. */
bool staging_create(struct staging *staging, pid_t task, size_t *place);

/* Removes the folder if it is empty. */
void staging_close(struct staging *staging);

/* Copies all of a file's contents. */
bool staging_copy(int from, int to);

/* Copies a file into the folder, for the process to read. */
bool staging_add(const struct staging *staging, int from, const char *name);

/* Starts the courier, once the process has opened its trace. `destination` is the folder to which
 * the files go, and only those whose names begin with `stem` do. */
void staging_send_courier(const struct staging *staging, const char *destination, const char *stem);

#endif
