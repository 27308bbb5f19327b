#include "tools/analysis/model/failure.h"

#include <stdarg.h>
#include <stdio.h>

bool profile_fail(struct profile_error *error, enum profile_failure failure, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->failure = failure;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool profile_fail_for_memory(struct profile_error *error, const char *name)
{
    return profile_fail(error, PROFILE_NO_MEMORY, "%s: out of memory", name);
}
