/* Gives each profiled Criterion test its own trace file, and removes the other traces. Include
 * <trace/criterion.h> instead of this header.
 *
 * Criterion's runner and each of its workers start a trace before they know of any test. So the
 * runner deletes its own trace, and has the workers start theirs in a new hidden folder. A profiled
 * test moves its trace out of that folder as it starts, and the runner removes what is left as it
 * exits. If the user has set TRACE_OUT, only the traces of profiled tests are touched. */
#ifndef TRACE_CRITERION_PROFILES_H
#define TRACE_CRITERION_PROFILES_H

#include "criterion_checks.h"
#include "trace.h"

#ifdef TRACE_DISABLE

#define trace_cr_claim_profile() ((void)0)

#else

#include <criterion/logging.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#define TRACE_CR_HIDDEN "/.criterion-"
#define TRACE_CR_WORKER_FILE "/%p.trc"
#define TRACE_CR_MAGIC "\x89TRC"

enum { TRACE_CR_PATH_BYTES = 4096, TRACE_CR_PID_LIMIT = 1 << 22 };

#ifdef __cplusplus
extern "C" {
#endif

/* Strict C does not declare these. */
int trace_cr_setenv(const char *name, const char *value, int replace) __asm__("setenv");
int trace_cr_unsetenv(const char *name) __asm__("unsetenv");

/* The runtime starts before any code here. This symbol makes it write to a hidden file instead of
 * replacing out.trc. */
extern char trace_default_output[] __attribute__((weak, visibility("default")));
/* NOLINTNEXTLINE(misc-definitions-in-headers) */
__attribute__((used)) char trace_default_output[] = "." TRACE_CR_HIDDEN "%p-runner.trc";

/* All source files that include this header share one instance. The paths are absolute, because
 * tests may change the working directory. */
struct trace_cr_places {
    char folder[TRACE_CR_PATH_BYTES], hidden[TRACE_CR_PATH_BYTES];
    pid_t runner;
    int made_folders;
};
extern struct trace_cr_places trace_cr_paths;
__attribute__((
    weak)) struct trace_cr_places trace_cr_paths; /* NOLINT(misc-definitions-in-headers) */

#ifdef __cplusplus
}
#endif

/* A path that does not fit is left empty, which no call accepts. */
#define TRACE_CR_PATH(path, ...)                                                                   \
    ((void)((size_t)snprintf(path, TRACE_CR_PATH_BYTES, __VA_ARGS__) < TRACE_CR_PATH_BYTES ||      \
            ((path)[0] = '\0')))

/* Creates a folder and its parents, and returns how many folders it created. */
TRACE_CR_FUNCTION int trace_cr_make_folders(char *path)
{
    int made = 0;
    for (char *slash = path; *path && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        made += mkdir(path, 0777) == 0;
        *slash = '/';
    }
    return made + (mkdir(path, 0777) == 0);
}

/* Tells whether a path is free or holds a trace. Any other file must not be replaced. */
TRACE_CR_FUNCTION bool trace_cr_may_take(const char *path)
{
    char start[sizeof TRACE_CR_MAGIC - 1];
    int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0)
        return access(path, F_OK) != 0;
    bool is_trace = read(descriptor, start, sizeof start) == (ssize_t)sizeof start &&
                    memcmp(start, TRACE_CR_MAGIC, sizeof start) == 0;
    close(descriptor);
    return is_trace;
}

/* Renames a trace, together with the live file that a crash may have left. If `to` is NULL, it
 * removes both. */
TRACE_CR_FUNCTION bool trace_cr_move(const char *from, const char *to)
{
    char live[TRACE_CR_PATH_BYTES], moved_live[TRACE_CR_PATH_BYTES];
    TRACE_CR_PATH(live, "%s.live", from);
    if (!to) {
        unlink(live);
        return unlink(from) == 0;
    }
    TRACE_CR_PATH(moved_live, "%s.live", to);
    unlink(moved_live);
    rename(live, moved_live);
    return rename(from, to) == 0;
}

/* Gives the traces of a parameterized test their numbers. A worker is not told the index of its
 * parameter, but the runner starts the workers in order. So each worker names its trace
 * TEST#ORDER.trc, and the runner numbers the files in that order. */
TRACE_CR_FUNCTION void trace_cr_number_parameters(struct dirent *entries, size_t count)
{
    char from[TRACE_CR_PATH_BYTES], to[TRACE_CR_PATH_BYTES];
    size_t index = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = entries[i].d_name;
        int bytes = (int)strcspn(name, "#");
        bool is_last = i + 1 == count || strncmp(name, entries[i + 1].d_name, (size_t)bytes + 1);
        TRACE_CR_PATH(from, "%s/%s", trace_cr_paths.hidden, name);
        TRACE_CR_PATH(to, "%s/%.*s.%zu.trc", trace_cr_paths.folder, bytes, name, index++);
        if (!trace_cr_may_take(to) || !trace_cr_move(from, to))
            fprintf(stderr, "trace: a profile stays in %s, since it cannot replace %s\n", from, to);
        /* Remove the traces that an earlier run with more parameters has left. */
        while (is_last && index) {
            TRACE_CR_PATH(to, "%s/%.*s.%zu.trc", trace_cr_paths.folder, bytes, name, index++);
            index = trace_cr_may_take(to) && trace_cr_move(to, NULL) ? index : 0;
        }
    }
}

TRACE_CR_FUNCTION int trace_cr_compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct dirent *)a)->d_name, ((const struct dirent *)b)->d_name);
}

TRACE_CR_FUNCTION void trace_cr_clear_up(void)
{
    DIR *hidden = getpid() == trace_cr_paths.runner ? opendir(trace_cr_paths.hidden) : NULL;
    if (!hidden)
        return;
    struct dirent *kept = NULL;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(hidden)) != NULL;) {
        char path[TRACE_CR_PATH_BYTES], shown[TRACE_CR_PATH_BYTES];
        const char *mark = strchr(entry->d_name, '#');
        TRACE_CR_PATH(path, "%s/%s", trace_cr_paths.hidden, entry->d_name);
        if (strstr(entry->d_name, ".snapshot-")) {
            TRACE_CR_PATH(shown, "%s/%s", trace_cr_paths.folder, entry->d_name);
            if (trace_cr_may_take(shown))
                rename(path, shown);
            continue;
        }
        if (!mark)
            unlink(path);
        if (!mark || strstr(mark, ".live"))
            continue;
        void *grown = realloc(kept, (count + 1) * sizeof *kept);
        if (!grown)
            break;
        kept = (struct dirent *)grown;
        memcpy(kept[count++].d_name, entry->d_name, strlen(entry->d_name) + 1);
    }
    closedir(hidden);
    if (count)
        qsort(kept, count, sizeof *kept, trace_cr_compare_entries);
    trace_cr_number_parameters(kept, count);
    free(kept);
    char *path = trace_cr_paths.hidden;
    for (int left = trace_cr_paths.made_folders; left && rmdir(path) == 0; left--)
        *strrchr(path, '/') = '\0';
}

TRACE_CR_FUNCTION void trace_cr_start_runner(void)
{
    char path[TRACE_CR_PATH_BYTES];
    trace_cr_paths.runner = getpid();
    TRACE_CR_PATH(path, "." TRACE_CR_HIDDEN "%d.trc", (int)getpid());
    /* The move fails when there is no trace file, as with TRACE_MODE=off. */
    if (trace_move_output(path) != 0 || !trace_cr_move(path, NULL))
        return;
    /* A runner that was killed, or one in another container, may have had the same pid. */
    unsigned attempt = 0;
    do
        TRACE_CR_PATH(trace_cr_paths.hidden, "%s" TRACE_CR_HIDDEN "%d-%u", trace_cr_paths.folder,
                      (int)getpid(), attempt++);
    while (access(trace_cr_paths.hidden, F_OK) == 0);
    trace_cr_paths.made_folders = trace_cr_make_folders(trace_cr_paths.hidden);
    char out[2 * sizeof path + sizeof TRACE_CR_WORKER_FILE];
    char *end = out;
    for (const char *at = trace_cr_paths.hidden; *at; at++) {
        *end++ = *at;
        if (*at == '%')
            *end++ = '%';
    }
    memcpy(end, TRACE_CR_WORKER_FILE, sizeof TRACE_CR_WORKER_FILE);
    if (access(trace_cr_paths.hidden, W_OK) == 0)
        trace_cr_setenv("TRACE_OUT", out, 1);
    atexit(trace_cr_clear_up);
}

/* Programs that a test starts must see the user's environment, without the runner's TRACE_OUT. */
TRACE_CR_FUNCTION void trace_cr_start_worker(const char *out)
{
    const char *name = strrchr(out, '/');
    const char *hidden = strstr(out, TRACE_CR_HIDDEN);
    if (!hidden || strcmp(name, TRACE_CR_WORKER_FILE) != 0)
        return;
    for (size_t bytes = 0; out < name && bytes + 1 < TRACE_CR_PATH_BYTES; out++) {
        if (out == hidden)
            TRACE_CR_PATH(trace_cr_paths.folder, "%s", trace_cr_paths.hidden);
        out += *out == '%';
        trace_cr_paths.hidden[bytes++] = *out;
    }
    trace_cr_paths.runner = (pid_t)strtol(hidden + strlen(TRACE_CR_HIDDEN), NULL, 10);
    trace_cr_unsetenv("TRACE_OUT");
}

__attribute__((constructor)) TRACE_CR_FUNCTION void trace_cr_start(void)
{
    static char start[TRACE_CR_PATH_BYTES];
    const char *folder = getenv("TRACE_TEST_DIR");
    const char *out = getenv("TRACE_OUT");
    if (*trace_cr_paths.folder)
        return;
    int saved = errno;
    folder = folder && *folder ? folder : "traces";
    bool is_relative = *folder != '/' && getcwd(start, sizeof start);
    TRACE_CR_PATH(trace_cr_paths.folder, "%s%s%s", start, is_relative ? "/" : "", folder);
    if (out && *out)
        trace_cr_start_worker(out);
    else
        trace_cr_start_runner();
    errno = saved;
}

TRACE_CR_FUNCTION void trace_cr_claim_profile(void)
{
    const struct criterion_test *test = criterion_current_test;
    if (!test)
        return;
    char name[TRACE_CR_PATH_BYTES], path[TRACE_CR_PATH_BYTES];
    TRACE_CR_PATH(name, "%s.%s", test->category, test->name);
    for (char *unfit; (unfit = strpbrk(name, "/#")) != NULL;)
        *unfit = '_';
    /* The pid is counted from the runner's, so that the order holds even when pids wrap around. */
    unsigned order = (unsigned)(getpid() - trace_cr_paths.runner) % TRACE_CR_PID_LIMIT;
    if (test->data->kind_ != CR_TEST_PARAMETERIZED)
        TRACE_CR_PATH(path, "%s/%s.trc", trace_cr_paths.folder, name);
    else if (*trace_cr_paths.hidden)
        TRACE_CR_PATH(path, "%s/%s#%07u.trc", trace_cr_paths.hidden, name, order);
    else
        TRACE_CR_PATH(path, "%s/%s.%d.trc", trace_cr_paths.folder, name, (int)getpid());
    int error = trace_cr_may_take(path) ? trace_move_output(path) : EEXIST;
    if (error == ENOENT) {
        trace_cr_make_folders(trace_cr_paths.folder);
        error = trace_move_output(path);
    }
    /* ENODATA means that there is no trace to move. The user has then either switched tracing off,
     * or been told why it failed. */
    if (error && error != ENODATA)
        cr_log_warn("trace: cannot move the profile of %s to %s: %s", name, path, strerror(error));
}

#endif
#endif
