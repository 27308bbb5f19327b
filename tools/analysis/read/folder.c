#include "tools/analysis/read/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/path.h"
#include "core/format/format.h"

static bool add_if_trace(const char *prefix, const char *name, const char *suffix,
                         struct arena *arena, struct buffer *paths)
{
    size_t name_bytes = strlen(name);
    if (name_bytes < strlen(suffix) || strcmp(name + name_bytes - strlen(suffix), suffix) != 0)
        return true;
    size_t bytes = strlen(prefix) + name_bytes + 1;
    char *path = arena_allocate(arena, bytes);
    if (!path)
        return false;
    snprintf(path, bytes, "%s%s", prefix, name);
    /* A file that cannot be examined is listed, so that the attempt to open it tells the user
     * why. */
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        buffer_put(paths, (const void *)&path, sizeof path);
    return !paths->failed;
}

static int compare_paths(const void *a, const void *b, void *prefix_bytes)
{
    const char *first = *(const char *const *)a + *(const size_t *)prefix_bytes;
    const char *second = *(const char *const *)b + *(const size_t *)prefix_bytes;
    bool is_snapshot = strstr(first, SNAPSHOT_INFIX);
    if (is_snapshot != (strstr(second, SNAPSHOT_INFIX) != NULL))
        return is_snapshot ? 1 : -1;
    return is_snapshot ? strverscmp(second, first) : strverscmp(first, second);
}

static int list_entries(DIR *listing, const char *prefix, const char *suffix, struct arena *arena,
                        struct buffer *paths)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            return errno;
        if (!add_if_trace(prefix, entry->d_name, suffix, arena, paths))
            return ENOMEM;
    }
}

int folder_list(const char *folder, const char *suffix, struct arena *arena, struct buffer *paths)
{
    size_t prefix_bytes = strlen(folder) + (*path_base_name(folder) != '\0');
    char *prefix = arena_allocate(arena, prefix_bytes + 1);
    if (!prefix)
        return ENOMEM;
    snprintf(prefix, prefix_bytes + 1, "%s%s", folder, *path_base_name(folder) ? "/" : "");
    DIR *listing = opendir(*prefix ? prefix : ".");
    if (!listing)
        return errno;
    size_t before = paths->bytes;
    int error = list_entries(listing, prefix, suffix, arena, paths);
    closedir(listing);
    if (paths->bytes > before)
        qsort_r(paths->data + before, (paths->bytes - before) / sizeof prefix, sizeof prefix,
                compare_paths, &prefix_bytes);
    return error;
}
