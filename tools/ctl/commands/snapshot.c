/* trace-ctl snapshot: makes a process save what it has recorded so far. The process writes the
 * snapshot only beside its trace, because otherwise a command could make it write anywhere with its
 * own rights. This file then moves the snapshot to where the user wants it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/path.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/console/messages.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/process/control.h"

enum { COPY_BYTES = 64 << 10 };

struct destination {
    char path[PATH_MAX]; /* for a regular file, with links resolved */
    bool is_folder;
    bool is_stream; /* a pipe, a device or stdout, which is written into and never replaced */
};

static bool is_in_use(const char *path)
{
    int descriptor = regular_file_open(path);
    if (descriptor < 0)
        return false;
    uint64_t magic = 0;
    bool in_use = read(descriptor, &magic, sizeof magic) == sizeof magic &&
                  (magic == LIVE_MAGIC || (memcmp(&magic, FILE_MAGIC, FILE_MAGIC_BYTES) == 0 &&
                                           trace_file_has_writer(descriptor)));
    close(descriptor);
    return in_use;
}

static bool is_file(const struct stat *status, const struct stat *other)
{
    return status->st_dev == other->st_dev && status->st_ino == other->st_ino;
}

static bool choose_destination(struct destination *destination, const char *path,
                               const struct target *target)
{
    *destination = (struct destination){0};
    if (snprintf(destination->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return print_error("cannot write %s: %s", path, strerror(ENAMETOOLONG));
    struct stat status, other;
    bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0 ||
        (exists && fstat(STDOUT_FILENO, &other) == 0 && is_file(&status, &other))) {
        *destination = (struct destination){"-", .is_stream = true};
        return !isatty(STDOUT_FILENO) ||
               print_error("a snapshot is not text; name a file with -o, or redirect it");
    }
    if (exists && (is_file(&status, &target->trace.status) || is_in_use(path)))
        return print_error("%s is a trace that is being written, or a live file, and the snapshot "
                           "would replace it",
                           path);
    if (exists && stat(target->trace.catalog.process.program.data, &other) == 0 &&
        is_file(&status, &other))
        return print_error("%s is traced code, and the snapshot would replace it", path);
    destination->is_folder = exists && S_ISDIR(status.st_mode);
    destination->is_stream = exists && !destination->is_folder && !S_ISREG(status.st_mode);
    if (exists && S_ISREG(status.st_mode) && !realpath(path, destination->path))
        return print_error("cannot write %s: %s", path, strerror(errno));
    char folder[PATH_MAX];
    memcpy(folder, destination->path, sizeof folder);
    return access(exists ? path : dirname(folder), W_OK) == 0 ||
           print_error("cannot write %s: %s", path, strerror(errno));
}

static bool name_beside(const char *trace, size_t bytes, const struct target *target,
                        uint64_t number, char name[PATH_MAX])
{
    const char *base = path_base_name(trace);
    size_t folder_bytes = (size_t)(base - trace);
    const char *dot =
        bytes > folder_bytes + 1 ? memrchr(base + 1, '.', bytes - folder_bytes - 1) : NULL;
    return snprintf(name, PATH_MAX, "%.*s.%" PRIu64 ".snapshot-%" PRIu64 ".trc",
                    (int)(dot ? (size_t)(dot - trace) : bytes), trace, target->live.current->pid,
                    number) < PATH_MAX;
}

/* Looks beside the trace's present name, and then beside its original name, because the process may
 * not have noticed that its trace was renamed. */
static bool find_snapshot(const struct target *target, uint64_t number, char name[PATH_MAX])
{
    if (name_beside(target->trace_path, strlen(target->trace_path), target, number, name) &&
        access(name, F_OK) == 0)
        return true;
    struct span live = target->trace.catalog.process.live_path;
    char there[PATH_MAX];
    if (live.bytes > strlen(LIVE_SUFFIX) &&
        name_beside(live.data, live.bytes - strlen(LIVE_SUFFIX), target, number, there) &&
        proc_find_path(target->writer, there, name))
        return true;
    return print_error("%s wrote snapshot %" PRIu64 ", but it is not to be found beside %s",
                       target->title, number, target->trace_path);
}

/* The functions from here to `move` return 0 or an errno value. */

static int copy_contents(int from, int to)
{
    char block[COPY_BYTES];
    ssize_t bytes;
    while ((bytes = read(from, block, sizeof block)) > 0)
        for (ssize_t done = 0, put; done < bytes; done += put)
            if ((put = write(to, block + done, (size_t)(bytes - done))) < 0)
                return errno;
    return bytes < 0 ? errno : 0;
}

static int copy_and_close(int from, int to)
{
    if (to < 0)
        return errno;
    int error = copy_contents(from, to);
    return close(to) != 0 && !error ? errno : error;
}

static int copy_over(int from, const char *path)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= PATH_MAX)
        return ENAMETOOLONG;
    int to = mkstemp(draft), error = copy_and_close(from, to);
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error && to >= 0)
        unlink(draft);
    return error;
}

static int move(int snapshot, const char *name, const struct destination *destination)
{
    const char *path = destination->path;
    if (!destination->is_stream && rename(name, path) == 0)
        return 0;
    int error;
    if (!destination->is_stream)
        error = copy_over(snapshot, path);
    else if (strcmp(path, "-") == 0)
        error = copy_contents(snapshot, STDOUT_FILENO);
    else
        error = copy_and_close(snapshot, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
    if (!error && unlink(name) != 0)
        print_error("a copy stays in %s: %s", name, strerror(errno));
    return error;
}

/* The snapshot is opened without following links. The folder may belong to another user, who could
 * have put a link in its place. */
static bool deliver(const char *name, struct destination *destination, const char *shown_path)
{
    size_t bytes = strlen(destination->path);
    int error = 0;
    if (destination->is_folder && (size_t)snprintf(destination->path + bytes, PATH_MAX - bytes,
                                                   "/%s", path_base_name(name)) >= PATH_MAX - bytes)
        error = ENAMETOOLONG;
    int snapshot = error ? -1 : open(name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (!error)
        error = snapshot < 0 ? errno : move(snapshot, name, destination);
    if (snapshot >= 0)
        close(snapshot);
    return !error || print_error("cannot write %s: %s; the snapshot stays in %s", shown_path,
                                 strerror(error), name);
}

/* A descendant's snapshot has its pid in its name, as a child's trace does. */
static bool choose_for_family(struct destination *destination, const struct arguments *arguments,
                              const struct target *target)
{
    const char *path = arguments->output_path, *base = path_base_name(path);
    if (!choose_destination(destination, path, target))
        return false;
    if (arguments->children && destination->is_stream)
        return print_error(
            "--children makes several snapshots, so -o must name a file or a folder");
    if (!target->is_descendant || destination->is_folder)
        return true;
    const char *dot = strrchr(base + 1, '.'), *ending = dot ? dot : base + strlen(base);
    char own[PATH_MAX + 16];
    snprintf(own, sizeof own, "%.*s.%d%s", (int)(ending - path), path, target->pid, ending);
    return choose_destination(destination, own, target);
}

static bool run(struct arguments *arguments, struct target *target)
{
    struct destination destination;
    if (arguments->output_path && !choose_for_family(&destination, arguments, target))
        return false;
    struct order order = {LIVE_SNAPSHOT, .timeout_ns = arguments->timeout_ns};
    if (!control_send(target, &order))
        return print_problem(target);
    char name[PATH_MAX];
    if (!find_snapshot(target, order.result, name))
        return false;
    if (arguments->output_path)
        return deliver(name, &destination, arguments->output_path);
    if (isatty(STDOUT_FILENO))
        print_result("%s", name);
    else
        puts(name);
    return true;
}

static const struct option OPTIONS[] = {
    {OPTION_OUTPUT},
    {OPTION_CHILDREN},
    {OPTION_TIMEOUT},
    {0},
};

const struct command COMMAND_SNAPSHOT = {
    .name = "snapshot",
    .help = "a trace of its own with the ring, or the summary or events so far",
    .options = OPTIONS,
    .output = OUTPUT_TRACE,
    .has_target = true,
    .is_order = true,
    .run = run,
};
