/* Builds messages and paths in a buffer, without the C library. */
#ifndef RUNTIME_PLATFORM_TEXT_H
#define RUNTIME_PLATFORM_TEXT_H

#include <stdarg.h>

#include "core/base/buffer.h"

/* To MinGW's GCC, `printf` means Microsoft's old one. */
#if defined _WIN32 && !defined __clang__
#define TEXT_FORMAT gnu_printf
#else
#define TEXT_FORMAT printf
#endif

/* Appends, and returns the whole buffer as a terminated string, which is empty without memory.
 * It knows %s, %.*s, and %zu and %zx for 64 bits. */
const char *text_append(struct buffer *out, const char *format, ...)
    __attribute__((format(TEXT_FORMAT, 2, 3)));
const char *text_append_list(struct buffer *out, const char *format, va_list arguments);

/* The buffer as a terminated string. The terminator does not count among its bytes. */
const char *text_of(struct buffer *buffer);

/* The nth number, from 0, in text split at white space. 0 if there is none. */
uint64_t text_field(struct span text, unsigned n);

/* Reads a number in small hexadecimal letters, and moves past it and the character after it. */
uint64_t text_take_hexadecimal(struct span *text);

/* What follows the first `needle`, or a span with no data. The needle must not be empty. */
struct span text_after(struct span text, const char *needle);

#endif
