/* mlockall for the program alone, so that the runtime's memory does not count against the limit on
 * locked memory. For a thread of the program, with signals blocked. */
#ifndef RUNTIME_PLATFORM_LINUX_LOCKED_MEMORY_H
#define RUNTIME_PLATFORM_LINUX_LOCKED_MEMORY_H

#include <stdbool.h>

/* Returns as a system call. The code of a static runtime is part of the program, and is locked. */
long lock_program_memory(int flags, bool runtime_is_library);

#endif
