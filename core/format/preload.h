/* The variables by which Linux's loader puts the runtime into a program, for trace-ctl run and for
 * the runtime that passes them on. */
#ifndef CORE_FORMAT_PRELOAD_H
#define CORE_FORMAT_PRELOAD_H

#include "core/base/buffer.h"

#define PRELOAD_FIRST_LIBRARY "libtrace-first.so"

/* Calls `add` with the name of each variable and what its list needs, given the folder of the
 * libraries. The loader splits LD_PRELOAD at spaces too, and its list of folders only at colons.
 * False if `add` was, or without memory. */
static inline bool preload_from(const char *folder, bool (*add)(const char *, const char *))
{
    if (strchr(folder, ' '))
        return add("LD_LIBRARY_PATH", folder) &&
               add("LD_PRELOAD", "libtrace.so.1:" PRELOAD_FIRST_LIBRARY);
    struct buffer paths = {0};
    const char *const pieces[] = {folder, "/libtrace.so.1:", folder, "/" PRELOAD_FIRST_LIBRARY};
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++)
        buffer_put(&paths, pieces[i], strlen(pieces[i]));
    buffer_put(&paths, "", 1);
    bool is_added = !paths.failed && add("LD_PRELOAD", (const char *)paths.data);
    buffer_deinit(&paths);
    return is_added;
}

#endif
