/* Expands `*` and `?` in the paths that the user types. On Windows the shells leave that to the
 * program. */
#include <errno.h>
#include <fnmatch.h>

#include "core/base/path.h"
#include "tools/platform/system.h"
#include "tools/platform/windows/win32.h"

#define UNLIMITED "//?/"

void system_tidy_path(char *path)
{
    path_turn_slashes(path, strlen(path));
}

/* Appends text in lower case, because Windows ignores the case of names. In a glob it also escapes
 * brackets, which have no special meaning on Windows. */
static void put_folded(struct buffer *out, const char *text, size_t bytes, bool is_glob)
{
    for (size_t i = 0; i < bytes; i++) {
        uint8_t letter = lower_case((uint8_t)text[i]);
        if (is_glob && letter == '[')
            buffer_put(out, "\\", 1);
        buffer_put(out, &letter, 1);
    }
    buffer_put(out, "", 1);
}

/* This does not use FindFirstFile's own matching, which would also match the short 8.3 names. */
static bool matches(struct span glob, const char *name, bool *lacks_memory)
{
    struct buffer both = {0};
    put_folded(&both, glob.data, glob.bytes, true);
    size_t glob_bytes = both.bytes;
    put_folded(&both, name, strlen(name), false);
    const char *folded = (const char *)both.data;
    bool is_match = !both.failed && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
                    fnmatch(folded, folded + glob_bytes, 0) == 0;
    *lacks_memory |= both.failed;
    buffer_deinit(&both);
    return is_match;
}

/* The first `settled` bytes of the path have no wildcards. */
static void expand(const char *path, size_t settled, struct buffer *paths)
{
    const char *wildcard = strpbrk(path + settled, "*?");
    if (!wildcard) {
        if (access(path, F_OK) != 0)
            return;
        const char *copy = strdup(path);
        paths->failed |= !copy;
        buffer_put(paths, (const void *)&copy, sizeof copy);
        return;
    }
    const char *start = wildcard, *rest = strchrnul(wildcard, '/');
    while (start > path && start[-1] != '/' && start[-1] != ':')
        start--;
    int prefix_bytes = (int)(start - path);
    char next[PATH_MAX];
    snprintf(next, sizeof next, "%.*s.", prefix_bytes, path);
    DIR *folder = opendir(next);
    if (!folder) {
        paths->failed |= errno == ENOMEM;
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (matches((struct span){start, (size_t)(rest - start)}, entry->d_name, &paths->failed) &&
            snprintf(next, sizeof next, "%.*s%s%s", prefix_bytes, path, entry->d_name, rest) <
                PATH_MAX)
            expand(next, (size_t)prefix_bytes + strlen(entry->d_name), paths);
    closedir(folder);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void system_expand_path(const char *argument, struct buffer *paths)
{
    size_t before = paths->bytes;
    size_t settled = strncmp(argument, UNLIMITED, strlen(UNLIMITED)) == 0 ? strlen(UNLIMITED) : 0;
    if (strpbrk(argument + settled, "*?"))
        expand(argument, settled, paths);
    if (paths->bytes == before)
        buffer_put(paths, (const void *)&argument, sizeof argument);
    else
        qsort(paths->data + before, (paths->bytes - before) / sizeof argument, sizeof argument,
              compare_paths);
}
