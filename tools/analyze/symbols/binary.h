/* Finds, on this machine and never over a network, the file that holds a module's symbols or debug
 * information. Only a file with the module's build id counts. For symbols/ only. */
#ifndef TOOLS_ANALYZE_SYMBOLS_BINARY_H
#define TOOLS_ANALYZE_SYMBOLS_BINARY_H

#include "tools/analyze/reader/profile.h"

/* Files and directories that the user named. */
struct symbol_paths {
    const char *const *paths;
    size_t count;
};

/* An open file, mapped whole. */
struct binary {
    int descriptor;
    struct span image;
};

enum binary_status {
    BINARY_FOUND,
    BINARY_NO_BUILD_ID, /* the module has none, so no file can be trusted */
    BINARY_MISSING,
    BINARY_REBUILT,  /* another build stands at the module's path */
    BINARY_STRIPPED, /* the right build is there, without the section */
};

/* False for all but a readable regular file that is not empty. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

/* Opens a file of the module's build in which `section` has contents. It tries the user's paths,
 * the module itself, /usr/lib/debug/.build-id and the module's .gnu_debuglink. */
enum binary_status binary_find(struct binary *binary, const struct profile_module *module,
                               const char *section, struct symbol_paths paths);

const char *path_base_name(const char *path);

#endif
