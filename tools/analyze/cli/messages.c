#include "tools/analyze/cli/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/analyze/formats/escape.h"
#include "tools/analyze/symbols/append.h"

bool print_no_memory(void)
{
    fputs(PROGRAM_NAME ": out of memory\n", stderr);
    return false;
}

static void print_line(const char *kind, const char *text)
{
    struct buffer escaped = {0};
    escape_for_terminal(&escaped, text);
    const char *line = terminated(&escaped);
    if (escaped.failed)
        print_no_memory();
    else
        fprintf(stderr, PROGRAM_NAME ": %s%s\n", kind, line);
    buffer_deinit(&escaped);
}

bool print_error(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return print_no_memory();
    print_line("", text);
    free(text);
    return false;
}

void print_warning(const char *text)
{
    print_line("warning: ", text);
}
