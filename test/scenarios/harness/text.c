/* Strings and small files. */
#include "text.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *text_of_list(const char *format, va_list arguments)
{
    char *result;
    cr_assert(vasprintf(&result, format, arguments) >= 0, "out of memory");
    return result;
}

char *text(const char *format, ...)
{
    FORMAT_INTO(result, format);
    return result;
}

bool text_has(const char *string, const char *part)
{
    return strcasestr(string, part) != NULL;
}

size_t text_count_lines(const char *string)
{
    size_t lines = 0;
    for (; *string; string++)
        lines += *string == '\n' || string[1] == '\0';
    return lines;
}

char **text_split(const char *string, const char *separators)
{
    char **pieces = calloc(strlen(string) / 2 + 2, sizeof *pieces);
    cr_assert(pieces, "out of memory");
    char *rest = text("%s", string);
    size_t count = 0;
    for (char *piece; (piece = strsep(&rest, separators));)
        if (*piece)
            pieces[count++] = piece;
    return pieces;
}

char *file_read(const char *path)
{
    FILE *file = fopen(path, "r");
    cr_assert(file, "%s: %s", path, strerror(errno));
    char *content = NULL;
    size_t capacity = 0;
    bool empty = getdelim(&content, &capacity, '\0', file) < 0;
    fclose(file);
    return empty ? text("%s", "") : content;
}

void file_write(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0, "%s: %s", path,
              strerror(errno));
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

size_t file_count(const char *pattern)
{
    glob_t matches;
    if (glob(pattern, 0, NULL, &matches) != 0)
        return 0;
    size_t count = matches.gl_pathc;
    globfree(&matches);
    return count;
}
