/* The keeper is a small process that creates a run's files once the program may not: after it has
 * given up root, or entered a chroot. It shares no memory with the program, and touches only the
 * names of the run's own files in the trace's folder. It exists only for a program that started
 * with privileges, from when that forks or gives something up until the last process that it serves
 * has ended. For the hidden thread. */
#ifndef RUNTIME_PLATFORM_LINUX_KEEPER_H
#define RUNTIME_PLATFORM_LINUX_KEEPER_H

#include <limits.h>

#include "runtime/platform/os.h"

/* Opens what a keeper will need, if the thread has privileges. os_keep_folder does that at first,
 * and this is for a thread that has since gained some in a user namespace. */
void keeper_hold_folder(void);

/* os_start_keeper in two steps, between which the thread gives up its privileges. The first is
 * quick, and passes them on. The second forks, which takes long in a large process. */
void keeper_begin_start(void);
void keeper_finish_start(void);

struct keeper_request {
    uint64_t secret; /* only the run's processes know it */
    enum os_file_action action;
    char name[NAME_MAX + 1], new_name[NAME_MAX + 1];
};

struct keeper_reply {
    int result;
    struct os_file_info info;
    uint64_t secret, lease; /* these and the pattern answer OS_JOIN */
    char pattern[PATH_MAX];
};

/* Does it in this process if that may, and otherwise asks the keeper. Returns as a system call. */
int keeper_act(enum os_file_action action, const char *path, const char *new_path,
               struct os_file_info *info);

/* In files.c, with paths that start from the folder's descriptor. */
int files_act(int folder, enum os_file_action action, const char *path, const char *new_path,
              struct os_file_info *info);

/* In files.c: like the locks of enum os_lock, but with any number from KEEPER_FIRST_LEASE. */
enum { KEEPER_FIRST_LEASE = OS_LOCK_RUN + 1 };
bool files_share_lock(int file, uint64_t number);
bool files_is_locked(int file, uint64_t number);

/* What the keeper's process starts with. */
struct keeper_service {
    int socket, folder, proc;
    int first_trace;
    uint64_t lease; /* the keeper is needed while that lock on the first trace is held */
    uint64_t secret;
    struct os_process founder;
    os_name_check *allows;
    char pattern[PATH_MAX];
};

/* In keeper_service.c. */
void keeper_serve(const struct keeper_service *service);

#endif
