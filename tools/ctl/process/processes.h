/* What the system says about other processes and their threads. Any of them may be gone at any
 * moment. Ids are those of this pid namespace. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_PROCESSES_H
#define TOOLS_CTL_PROCESS_PROCESSES_H

#include <limits.h>
#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/format/live.h"

struct proc_stat {
    char name[LIVE_GIVEN_NAME_BYTES + 1];
    char state;          /* the letter that ps shows */
    uint64_t start_time; /* of a process, as in its trace */
};

struct proc_status {
    pid_t pid;      /* of the whole process */
    bool is_ours;   /* it runs as this user */
    pid_t own_id;   /* the id that was asked for, as the process sees it */
    bool is_nested; /* it is in a pid namespace below this one */
};

/* Both append a pid_t for each. Returns 0 or an errno value. */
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

/* Root, or an administrator. */
bool proc_is_privileged(void);

bool proc_read_process(pid_t pid, struct proc_stat *stat);

/* False unless the thread is one of that process. */
bool proc_read_thread(pid_t pid, pid_t thread, struct proc_stat *stat);

/* Where there are pid namespaces, it also takes the id of a thread. */
bool proc_read_status(pid_t id, struct proc_status *status);

/* The runtime's own thread, or 0 for a process whose runtime is absent or idle. */
pid_t proc_find_writer(pid_t pid);

enum proc_runtime { RUNTIME_HIDDEN, RUNTIME_ABSENT, RUNTIME_OFF, RUNTIME_PRESENT };
enum proc_runtime proc_find_runtime(pid_t pid);

/* Those below take the writer too, which outlasts the first thread. */
void proc_put_user(struct buffer *out, pid_t pid);
void proc_put_command(struct buffer *out, pid_t pid, pid_t writer);

/* Each is empty if there is no such file. */
struct proc_files {
    char trace[PATH_MAX], live[PATH_MAX]; /* open them, for as long as the process lives */
    char trace_path[PATH_MAX];            /* as near to a name that works from here as there is */
    bool is_denied;                       /* a file could not be opened */
    bool is_moved; /* the trace is no longer at its path, and cannot be followed */
};

/* Returns 0 or an errno value. */
int proc_find_files(pid_t pid, pid_t writer, struct proc_files *files);

/* The very file that is loaded at the address, whose name was `path`, or -1. `memo` is for the
 * calls of one walk over the modules, and starts empty. */
int proc_open_module(pid_t pid, pid_t writer, uint64_t address, const char *path,
                     struct buffer *memo);

/* A name that leads from here to the file which the writer knows as `path`. */
bool proc_find_path(pid_t writer, const char *path, char name[PATH_MAX]);

/* Completes "process 123 ", for one of this user's whose files the system does not show. */
extern const char PROC_FILES_ARE_HIDDEN[];

#endif
