/* Strings and small files. Every test is a process of its own, so nothing here is ever freed. */
#ifndef SCENARIOS_TEXT_H
#define SCENARIOS_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "core/base/array.h"

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

PRINTF_LIKE char *text(const char *format, ...);
char *text_of_list(const char *format, va_list arguments);

/* Inside a PRINTF_LIKE function, declares `name` as the text that its arguments give. */
#define FORMAT_INTO(name, format)                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *const name = text_of_list(format, arguments);                                            \
    va_end(arguments)

/* Whether the string contains `part`. Case is ignored, so that tests do not depend on how a message
 * is capitalised. */
bool text_has(const char *string, const char *part);
size_t text_count_lines(const char *string);

/* Returns the non-empty pieces between any of the separator characters, as a list that ends with
 * NULL. */
char **text_split(const char *string, const char *separators);

char *file_read(const char *path);
void file_write(const char *path, const void *data, size_t bytes);
bool file_exists(const char *path);
size_t file_count(const char *pattern);

#endif
