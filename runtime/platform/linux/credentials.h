/* Users, groups, capabilities and the root folder belong to each thread on Linux, and the C library
 * changes them only for the threads that it knows. So the hidden thread watches one thread of the
 * program, and gives up whatever that has given up. For the hidden thread. */
#ifndef RUNTIME_PLATFORM_LINUX_CREDENTIALS_H
#define RUNTIME_PLATFORM_LINUX_CREDENTIALS_H

#include <stdbool.h>

enum capability {
    CAPABILITY_SETGID = 6,
    CAPABILITY_SETUID = 7,
    CAPABILITY_IPC_LOCK = 14,
    CAPABILITY_SYS_CHROOT = 18,
};

/* As the thread starts, with none of the descriptors that an earlier one had opened here. */
void credentials_begin(void);
void credentials_end(void);

/* Catches up with the program before a filter is installed for all threads. If the filter would
 * hide later changes, the thread gives up everything at once. */
struct seccomp_filter;
void credentials_prepare_for(const struct seccomp_filter *filter);

/* False once the program is known to have added a seccomp filter, or where that cannot be known. */
bool credentials_have_first_filters(void);

/* These are of the calling thread, which may be any. The first says whether it has anything to give
 * up. */
bool credentials_may_change(void);
bool credentials_have_capability(enum capability capability);

#endif
