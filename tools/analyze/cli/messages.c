#include "tools/analyze/cli/messages.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analyze/formats/escape.h"
#include "tools/analyze/symbols/append.h"

const char *program_name = PROGRAM_NAME;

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

static void print_line(const char *kind, const char *text)
{
    struct buffer escaped = {0};
    escape_for_terminal(&escaped, text);
    const char *line = terminated(&escaped);
    if (escaped.failed)
        print_no_memory();
    else
        fprintf(stderr, "%s: %s%s\n", program_name, kind, line);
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

bool flush_standard_output(void)
{
    if (fflush(stdout) != 0)
        return print_error("cannot write: %s", strerror(errno));
    return !ferror(stdout) || print_error("cannot write all of the output");
}
