#include "tools/ctl/process/linux/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"

#define DELETED_MARK " (deleted)"

enum { STAT_BYTES = 1024, FIELDS_FROM_STATE_TO_THREADS = 17, FIELDS_FROM_STATE_TO_START = 19 };

struct proc_path proc_path(pid_t task, const char *format, ...)
{
    struct proc_path path;
    size_t bytes = (size_t)snprintf(path.text, sizeof path.text, "/proc/%d/", task);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text + bytes, sizeof path.text - bytes, format, arguments);
    va_end(arguments);
    return path;
}

int proc_read(pid_t task, const char *name, struct buffer *out)
{
    int descriptor = open(proc_path(task, "%s", name).text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = read_up_to(descriptor, out, SIZE_MAX);
    close(descriptor);
    return error;
}

int proc_list(const char *folder, struct buffer *ids)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *end;
        pid_t id = (pid_t)strtol(entry->d_name, &end, 10);
        if (!*end)
            buffer_put(ids, &id, sizeof id);
    }
    closedir(listing);
    return ids->failed ? ENOMEM : 0;
}

static const char *skip_fields(const char *text, int count)
{
    for (; count; count--) {
        text += strcspn(text, " \n");
        text += strspn(text, " ");
    }
    return text;
}

/* This does not read /proc/THREAD/stat, because for that file the kernel adds up the times of all
 * threads of the process. */
bool proc_read_thread(pid_t pid, pid_t thread, struct proc_stat *stat)
{
    int descriptor = open(proc_path(pid, "task/%d/stat", thread).text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char line[STAT_BYTES];
    ssize_t bytes = read(descriptor, line, sizeof line - 1);
    close(descriptor);
    line[bytes > 0 ? bytes : 0] = '\0';
    /* The name is in parentheses, and may itself contain some. */
    const char *start = strchr(line, '('), *end = strrchr(line, ')');
    if (!start || !end || end[1] != ' ')
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(end - start - 1), start + 1);
    stat->state = end[2];
    stat->parent = (pid_t)strtol(skip_fields(end + 2, 1), NULL, 10);
    stat->thread_count =
        (uint32_t)strtoul(skip_fields(end + 2, FIELDS_FROM_STATE_TO_THREADS), NULL, 10);
    stat->start_time = strtoull(skip_fields(end + 2, FIELDS_FROM_STATE_TO_START), NULL, 10);
    return true;
}

const char *proc_line_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : "";
}

static uid_t user_in(const char *status)
{
    return (uid_t)strtoul(proc_line_after(status, "\nUid:"), NULL, 10);
}

uid_t proc_read_user(pid_t task)
{
    struct buffer contents = {0};
    proc_read(task, "status", &contents);
    uid_t user = user_in(terminated(&contents));
    buffer_deinit(&contents);
    return user;
}

bool proc_read_status(pid_t id, struct proc_status *status)
{
    struct buffer contents = {0};
    bool found = proc_read(id, "status", &contents) == 0;
    const char *text = terminated(&contents);
    *status = (struct proc_status){
        .pid = (pid_t)strtol(proc_line_after(text, "\nTgid:"), NULL, 10),
        .is_ours = user_in(text) == geteuid(),
        .own_id = id,
    };
    /* The line has an id for each pid namespace, from ours down to the process's own. */
    const char *ids = proc_line_after(text, "\nNSpid:");
    for (int level = 0; *ids == '\t'; level++) {
        char *end;
        status->own_id = (pid_t)strtol(ids + 1, &end, 10);
        status->is_nested = level > 0;
        ids = end;
    }
    buffer_deinit(&contents);
    return found && status->pid > 0;
}

bool proc_find_mapping(const char *maps, uint64_t address, struct proc_mapping *mapping)
{
    for (const char *line = maps; *line;) {
        char *dash;
        mapping->start = strtoull(line, &dash, 16);
        mapping->end = *dash == '-' ? strtoull(dash + 1, NULL, 16) : 0;
        if (address >= mapping->start && address < mapping->end) {
            mapping->inode = strtoull(skip_fields(line, 4), NULL, 10);
            return mapping->inode != 0;
        }
        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    return false;
}

bool proc_read_link(const char *link, char path[PATH_MAX])
{
    ssize_t bytes = readlink(link, path, PATH_MAX - 1);
    path[bytes > 0 ? bytes : 0] = '\0';
    ssize_t mark = bytes - (ssize_t)strlen(DELETED_MARK);
    if (mark > 0 && strcmp(path + mark, DELETED_MARK) == 0 && access(path, F_OK) != 0)
        path[mark] = '\0';
    return bytes > 0;
}

/* The inode is checked but the device is not, because on overlayfs and Btrfs a mapping has another
 * device than stat reports. */
bool proc_reach(pid_t task, const char *path, uint64_t inode, char name[PATH_MAX])
{
    struct stat there, here;
    bool is_there = task && snprintf(name, PATH_MAX, "/proc/%d/root%s", task, path) < PATH_MAX &&
                    stat(name, &there) == 0 && (!inode || there.st_ino == inode);
    bool is_here = stat(path, &here) == 0 && (!inode || here.st_ino == inode);
    if (is_here && (!is_there || (here.st_dev == there.st_dev && here.st_ino == there.st_ino)))
        snprintf(name, PATH_MAX, "%s", path);
    return is_here || is_there;
}

uint64_t proc_signals_in(const char *status, const char *label)
{
    return strtoull(proc_line_after(status, label), NULL, 16);
}

uint64_t proc_signals(pid_t id, const char *label)
{
    struct buffer status = {0};
    proc_read(id, "status", &status);
    uint64_t signals = proc_signals_in(terminated(&status), label);
    buffer_deinit(&status);
    return signals;
}
