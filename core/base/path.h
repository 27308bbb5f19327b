/* Takes apart the file paths of Linux and Windows. It works on their text alone and never looks at
 * the file system. Any thread may call it. */
#ifndef CORE_BASE_PATH_H
#define CORE_BASE_PATH_H

#include "core/base/cursor.h"

/* A path of Windows starts with a drive letter or with a server's name. Traces store such paths
 * with forward slashes. */
static inline bool path_is_of_windows(struct span path)
{
    uint64_t first = span_fixed(path, 0, 1), second = span_fixed(path, 1, 1);
    return (second == ':' && (first | ' ') - 'a' < 26) ||
           (second == first && (first == '/' || first == '\\'));
}

/* Returns what follows the last slash or the last `separator`, whichever comes later. */
static inline struct span path_part_after(struct span path, char separator)
{
    const char *text = path.data;
    size_t start = path.bytes;
    while (start && text[start - 1] != '/' && text[start - 1] != separator)
        start--;
    return start ? span_from(path, start) : path;
}

static inline struct span path_base(struct span path)
{
    return path_part_after(path, '/');
}

static inline const char *path_base_name(const char *path)
{
    return path_base(span_of_text(path)).data;
}

/* Like path_base, for a path that a Windows tool may have written with backslashes. */
static inline struct span path_last_part(struct span path)
{
    return path_part_after(path, '\\');
}

/* Returns the length of the path without its extension. */
static inline size_t path_stem_bytes(const char *path)
{
    const char *base = path_base_name(path), *end = base + strlen(base);
    for (const char *at = base; *at; at++)
        end = *at == '.' && at > base ? at : end;
    return (size_t)(end - path);
}

static inline uint8_t lower_case(uint8_t letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter | ' ' : letter;
}

/* Compares without regard to the case of ASCII letters. All other bytes must be equal. */
static inline bool span_equal_in_any_case(struct span a, struct span b)
{
    size_t same = 0;
    while (same < a.bytes && same < b.bytes &&
           lower_case(((const uint8_t *)a.data)[same]) ==
               lower_case(((const uint8_t *)b.data)[same]))
        same++;
    return same == a.bytes && same == b.bytes;
}

/* Replaces each backslash by a forward slash. */
static inline void path_turn_slashes(char *path, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (path[i] == '\\')
            path[i] = '/';
}

#endif
