/* For the functions of the C library that the runtime defines too. They are weak, so that a static
 * program may have its own. runtime/link/linux.mk lists their names. */
#ifndef RUNTIME_INTERPOSE_LINUX_INTERPOSED_H
#define RUNTIME_INTERPOSE_LINUX_INTERPOSED_H

#include <errno.h>

#define INTERPOSED __attribute__((weak, visibility("default")))

/* Turns the result of a system call into that of the C library. */
static inline long library_result(long result)
{
    enum { LARGEST_ERROR = 4095 };
    if (result >= 0 || result < -LARGEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}

#endif
