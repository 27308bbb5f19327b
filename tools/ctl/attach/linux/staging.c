#include "tools/ctl/attach/linux/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/format/chunk.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/waiting.h"
#include "tools/platform/system.h"

enum { LOOK_MS = 20, FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* No step follows a link, which would lead to our files and not to the process's. */
static const char *const PLACES[][2] = {{"tmp"}, {"var", "tmp"}, {"dev", "shm"}, {"run"}, {"."}};

bool staging_sees_same(pid_t task, const char *path)
{
    char name[PATH_MAX];
    struct stat here, there;
    return snprintf(name, sizeof name, "%s%s", proc_path(task, "root").text, path) < PATH_MAX &&
           stat(path, &here) == 0 && stat(name, &there) == 0 && here.st_dev == there.st_dev &&
           here.st_ino == there.st_ino;
}

static bool create_in(struct staging *staging, pid_t task, const char *const steps[2])
{
    staging->parent = open(proc_path(task, "root").text, FOLDER);
    for (size_t i = 0; i < 2 && steps[i] && staging->parent >= 0; i++) {
        int next = openat(staging->parent, steps[i], FOLDER | O_NOFOLLOW);
        close(staging->parent);
        staging->parent = next;
    }
    snprintf(staging->name, sizeof staging->name, "trace-%016" PRIx64, now_since_1970_ns());
    snprintf(staging->path, sizeof staging->path, "/%s/%s%s%s", steps[0], steps[1] ? steps[1] : "",
             steps[1] ? "/" : "", staging->name);
    if (mkdirat(staging->parent, staging->name, S_IRWXU) != 0)
        return false;
    staging->folder = openat(staging->parent, staging->name, FOLDER | O_NOFOLLOW);
    struct stat made, owner;
    return fstat(staging->folder, &made) == 0 && made.st_uid == geteuid() &&
           stat(proc_path(task, ".").text, &owner) == 0 &&
           fchown(staging->folder, owner.st_uid, (gid_t)-1) == 0;
}

bool staging_create(struct staging *staging, pid_t task, size_t *place)
{
    for (; *place < COUNT_OF(PLACES); staging_close(staging)) {
        *staging = (struct staging){.parent = -1, .folder = -1};
        if (create_in(staging, task, PLACES[(*place)++]))
            return true;
    }
    return false;
}

void staging_close(struct staging *staging)
{
    unlinkat(staging->parent, staging->name, AT_REMOVEDIR);
    close(staging->parent);
    close(staging->folder);
}

bool staging_copy(int from, int to)
{
    off_t offset = 0;
    ssize_t bytes;
    while ((bytes = sendfile(to, from, &offset, INT32_MAX)) > 0)
        continue;
    return bytes == 0;
}

static bool copy_into(int from, int folder, const char *name, mode_t mode)
{
    int to = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (to < 0)
        return false;
    bool is_copied = staging_copy(from, to) && fchmod(to, mode) == 0;
    if (close(to) == 0 && is_copied)
        return true;
    unlinkat(folder, name, 0);
    return false;
}

bool staging_add(const struct staging *staging, int from, const char *name)
{
    return copy_into(from, staging->folder, name, S_IRUSR | S_IRGRP | S_IROTH);
}

struct courier {
    const struct staging *staging;
    int destination;
    const char *stem;
    int first_trace; /* every process of the run has a lock on it */
};

static bool is_run_alive(int first_trace)
{
    struct flock lock = {F_WRLCK, SEEK_SET, (off_t)LIVE_LOCK_OFFSET, .l_len = 2};
    return fcntl(first_trace, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* The folder is the process's, so nothing in it is trusted. A file is copied and not renamed, which
 * makes it ours. */
static void deliver(const struct courier *courier, int file, const char *name)
{
    char draft[NAME_MAX + 1];
    snprintf(draft, sizeof draft, ".%s", courier->staging->name);
    if (copy_into(file, courier->destination, draft, S_IRUSR | S_IWUSR) &&
        renameat(courier->destination, draft, courier->destination, name) == 0)
        unlinkat(courier->staging->folder, name, 0);
}

static bool is_of_ours(int file, bool *is_trace)
{
    struct stat status;
    uint64_t magic = 0;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        pread(file, &magic, sizeof magic, 0) != sizeof magic)
        return false;
    *is_trace = memcmp(&magic, FILE_MAGIC, FILE_MAGIC_BYTES) == 0;
    return *is_trace || magic == LIVE_MAGIC;
}

/* Live files and snapshots stay to the end, since trace-ctl looks for them beside the trace. */
static void make_round(struct courier *courier, bool is_last)
{
    DIR *listing = fdopendir(openat(courier->staging->folder, ".", FOLDER));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        int file =
            entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN
                ? openat(dirfd(listing), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                : -1;
        bool is_trace = false;
        if (strncmp(name, courier->stem, strlen(courier->stem)) == 0 &&
            is_of_ours(file, &is_trace)) {
            if (is_trace && courier->first_trace < 0)
                courier->first_trace = dup(file);
            if (is_last || (is_trace && !system_is_locked(file) && !strstr(name, ".snapshot-")))
                deliver(courier, file, name);
        }
        close(file);
    }
    if (listing)
        closedir(listing);
}

static void close_other_files(const struct courier *courier)
{
    struct buffer files = {0};
    proc_list("/proc/self/fd", &files);
    for (size_t i = 0; i < id_count(&files); i++) {
        int file = ids_in(&files)[i];
        if (file != courier->destination && file != courier->staging->parent &&
            file != courier->staging->folder && file != courier->first_trace)
            close(file);
    }
    buffer_deinit(&files);
}

void staging_send_courier(const struct staging *staging, const char *destination, const char *stem)
{
    struct courier courier = {staging, open(destination, FOLDER), stem, -1};
    make_round(&courier, false);
    if (fork() == 0) {
        prctl(PR_SET_NAME, "trace-courier");
        signal(SIGTERM, SIG_DFL);
        sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
        close_other_files(&courier);
        for (; is_run_alive(courier.first_trace); make_round(&courier, false))
            sleep_until(now_ns() + LOOK_MS * NS_PER_MS);
        make_round(&courier, true);
        unlinkat(staging->parent, staging->name, AT_REMOVEDIR);
        _exit(EXIT_SUCCESS);
    }
    close(courier.destination);
    close(courier.first_trace);
}
