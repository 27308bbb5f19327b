/* The names of system calls by their numbers. The build makes these tables from the kernel's
 * headers, with system_calls.sh. Only x86 has the second. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_SYSTEM_CALLS_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_SYSTEM_CALLS_H

#include <stddef.h>

extern const char *const SYSTEM_CALLS[], *const SYSTEM_CALLS_32[];
extern const size_t SYSTEM_CALLS_COUNT, SYSTEM_CALLS_32_COUNT;

#endif
