#include "tools/console/messages.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/base/append.h"
#include "tools/analysis/output/base/escape.h"

const char *program_name = "trace";

static bool lacked_memory;

bool messages_lacked_memory(void)
{
    return lacked_memory;
}

bool print_no_memory(void)
{
    lacked_memory = true;
    fprintf(stderr, "%s: out of memory\n", program_name);
    return false;
}

/* If `kind` is NULL, the line goes to stdout and does not begin with the program's name. */
static void print_line(const char *kind, const char *text)
{
    struct buffer escaped = {0};
    escape_for_terminal(&escaped, text);
    const char *line = terminated(&escaped);
    if (escaped.failed)
        print_no_memory();
    else if (kind)
        fprintf(stderr, "%s: %s%s\n", program_name, kind, line);
    else
        puts(line);
    buffer_deinit(&escaped);
}

__attribute__((format(printf, 2, 0))) static void
print_formatted(const char *kind, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        print_no_memory();
        return;
    }
    print_line(kind, text);
    free(text);
}

bool print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted("", format, arguments);
    va_end(arguments);
    return false;
}

void print_warning(const char *text)
{
    print_line("warning: ", text);
}

void print_result(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(NULL, format, arguments);
    va_end(arguments);
}

bool flush_standard_output(void)
{
    if (fflush(stdout) != 0)
        return print_error("cannot write: %s", strerror(errno));
    return !ferror(stdout) || print_error("cannot write all of the output");
}
