/* Asks the operating system about other processes and their threads, any of which may be gone at
 * any moment. Ids are those of our pid namespace. linux/ and windows/ each implement it. One thread
 * at a time. */
#ifndef TOOLS_CTL_PROCESS_PROCESSES_H
#define TOOLS_CTL_PROCESS_PROCESSES_H

#include <limits.h>
#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/format/live.h"

struct proc_stat {
    char name[LIVE_GIVEN_NAME_BYTES + 1];
    char state;          /* the letter that ps shows */
    uint64_t start_time; /* when the process started, in the form that its trace has */
    pid_t parent;
    uint32_t thread_count; /* with a first thread that has ended. It is 0 on Windows. */
};

struct proc_status {
    pid_t pid;      /* the id of the whole process */
    bool is_ours;   /* it runs as the same user as we do */
    pid_t own_id;   /* the id that was asked for, as the process sees it */
    bool is_nested; /* it is in a pid namespace below ours */
};

/* These append a pid_t for each process or thread. The first returns 0 or an errno value. */
int proc_list_processes(struct buffer *ids);
void proc_list_threads(pid_t pid, struct buffer *ids);

static inline const pid_t *ids_in(const struct buffer *ids)
{
    return (const void *)ids->data;
}

static inline size_t id_count(const struct buffer *ids)
{
    return ids->bytes / sizeof(pid_t);
}

/* Whether we run as root, or as an administrator on Windows. */
bool proc_is_privileged(void);

bool proc_read_process(pid_t pid, struct proc_stat *stat);

/* Returns false if the thread does not belong to that process. */
bool proc_read_thread(pid_t pid, pid_t thread, struct proc_stat *stat);

/* On a system with pid namespaces, `id` may also be that of a thread. */
bool proc_read_status(pid_t id, struct proc_status *status);

/* Returns the id of the runtime's writer thread, or 0 if the process has no runtime or has it
 * switched off. */
pid_t proc_find_writer(pid_t pid);

enum proc_runtime { RUNTIME_HIDDEN, RUNTIME_ABSENT, RUNTIME_OFF, RUNTIME_PRESENT };
enum proc_runtime proc_find_runtime(pid_t pid);

/* Appends the variables of a process, each as NAME=VALUE with a NUL after it. */
void proc_put_environment(struct buffer *out, pid_t pid);

/* Several calls from here on take the writer's id as well as the pid, because a process's first
 * thread may have ended while the writer goes on. */
void proc_put_user(struct buffer *out, pid_t pid);
void proc_put_command(struct buffer *out, pid_t pid, pid_t writer);

/* The trace and the live file of a process. A name is empty if there is no such file. */
struct proc_files {
    char trace[PATH_MAX], live[PATH_MAX]; /* names that open the files while the process lives */
    /* The trace's name for the user, as it is seen from here if possible. */
    char trace_path[PATH_MAX];
    bool is_denied; /* a file could not be opened */
    bool is_moved;  /* the trace is no longer at its path, and cannot be followed */
};

/* Returns 0 or an errno value. */
int proc_find_files(pid_t pid, pid_t writer, struct proc_files *files);

/* Opens the file that is really loaded at an address, even if `path` now names another file.
 * Returns a descriptor, or -1. `memo` is a cache for one pass over the modules, and starts
 * empty. */
int proc_open_module(pid_t pid, pid_t writer, uint64_t address, const char *path,
                     struct buffer *memo);

/* Finds a name by which we can open the file that the writer knows as `path`. */
bool proc_find_path(pid_t writer, const char *path, char name[PATH_MAX]);

/* The error for a process of this user whose files the system hides. It continues a sentence that
 * begins like "process 123 ". */
extern const char PROC_FILES_ARE_HIDDEN[];

#endif
