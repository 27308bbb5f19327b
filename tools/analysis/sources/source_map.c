#include "tools/analysis/sources/source_map.h"

#include <string.h>

#include "core/base/path.h"
#include "tools/analysis/base/append.h"

static uint8_t plain_letter(char letter, bool is_of_windows)
{
    if (!is_of_windows)
        return (uint8_t)letter;
    return letter == '\\' ? '/' : lower_case((uint8_t)letter);
}

/* Returns the rest of the path after the folder, starting with its slash. Returns NULL if the path
 * is not in that folder. */
static const char *after_folder(const char *path, const char *folder, size_t bytes)
{
    bool is_of_windows = path_is_of_windows(span_of_text(path));
    while (bytes && plain_letter(folder[bytes - 1], is_of_windows) == '/')
        bytes--;
    for (size_t i = 0; i < bytes; i++)
        if (plain_letter(path[i], is_of_windows) != plain_letter(folder[i], is_of_windows))
            return NULL;
    return path[bytes] == '/' || !path[bytes] ? path + bytes : NULL;
}

bool source_map_apply(const char *const *maps, size_t count, const char *file, struct buffer *path)
{
    const char *folder = NULL, *rest = NULL;
    for (size_t i = 0; i < count; i++) {
        size_t old_bytes = strcspn(maps[i], "=");
        const char *after = after_folder(file, maps[i], old_bytes);
        if (after && (!rest || after >= rest)) {
            rest = after;
            folder = maps[i] + old_bytes + 1;
        }
    }
    if (!rest)
        return false;
    append(path, folder);
    if (path_is_of_windows(span_of_text(file)) || path_is_of_windows(span_of_text(folder)))
        path_turn_slashes((char *)path->data, path->bytes);
    bool needs_slash = path->bytes && path->data[path->bytes - 1] != '/';
    append(path, rest + (rest[0] && !needs_slash));
    return true;
}
