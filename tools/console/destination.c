#include "tools/console/destination.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/array.h"
#include "tools/console/messages.h"

/* A report in a format, or else some bytes. */
struct contents {
    const struct format *format;
    struct report *report;
    struct span bytes;
};

static char draft[PATH_MAX];

static void remove_draft_and_die(int number)
{
    unlink(draft);
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that was ignored when the tool started, as under nohup, stays ignored. */
static void handle_interruptions(void (*handler)(int))
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        if (signal(SIGNALS[i], handler) == SIG_IGN)
            signal(SIGNALS[i], SIG_IGN);
}

/* Finds the name to rename the finished draft to, and the mode to give it. Returns false for what
 * must be written in place: a device, a pipe, a link whose target does not exist yet, or a
 * descriptor such as /dev/stdout. */
static bool find_target(const char *path, char target[PATH_MAX], mode_t *mode)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        *mode = 0666 & ~mask;
        return (size_t)snprintf(target, PATH_MAX, "%s", path) < PATH_MAX;
    }
    if (S_ISLNK(status.st_mode) &&
        (strncmp(path, "/dev/", 5) == 0 || strncmp(path, "/proc/", 6) == 0))
        return false;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, W_OK) != 0)
        return false;
    *mode = status.st_mode & 0777;
    return realpath(path, target) != NULL;
}

static int write_and_close(FILE *file, const struct contents *contents)
{
    int error;
    if (contents->format)
        error = format_write(contents->format, contents->report, file, (struct style){0});
    else
        error =
            fwrite(contents->bytes.data, 1, contents->bytes.bytes, file) == contents->bytes.bytes
                ? 0
                : errno;
    return fclose(file) != 0 && !error ? errno : error;
}

static bool write_in_place(const char *path, const struct contents *contents)
{
    FILE *file = fopen(path, "we");
    int error = file ? write_and_close(file, contents) : errno;
    struct stat status;
    bool spoilt = file && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return !error || print_error("cannot write %s: %s%s", path, strerror(error),
                                 spoilt ? "; the file is now incomplete" : "");
}

static bool write_contents(const char *path, const struct contents *contents)
{
    char target[PATH_MAX];
    mode_t mode;
    if (!find_target(path, target, &mode) ||
        (size_t)snprintf(draft, sizeof draft, "%s.XXXXXX", target) >= sizeof draft)
        return write_in_place(path, contents);
    int descriptor = mkstemp(draft);
    /* There can be no draft if the folder is not writable, or if the name is too long to take a
     * suffix. The file itself may still be writable. */
    if (descriptor < 0 && (errno == EACCES || errno == EROFS || errno == ENAMETOOLONG))
        return write_in_place(path, contents);
    if (descriptor < 0)
        return print_error("cannot write %s: %s", path, strerror(errno));

    handle_interruptions(remove_draft_and_die);
    fchmod(descriptor, mode);
    FILE *file = fdopen(descriptor, "w");
    int error = file ? write_and_close(file, contents) : errno;
    if (!file)
        close(descriptor);
    if (!error && rename(draft, target) != 0)
        error = errno;
    if (error)
        unlink(draft);
    handle_interruptions(SIG_DFL);
    return !error || print_error("cannot write %s: %s", path, strerror(error));
}

bool destination_write(const char *path, const struct format *format, struct report *report)
{
    return write_contents(path, &(struct contents){format, report, {0}});
}

bool destination_write_bytes(const char *path, struct span bytes)
{
    if (path)
        return write_contents(path, &(struct contents){.bytes = bytes});
    return fwrite(bytes.data, 1, bytes.bytes, stdout) == bytes.bytes ||
           print_error("cannot write the trace: %s", strerror(errno));
}
