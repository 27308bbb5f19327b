/* A signal handler may switch to another fiber, as a scheduler with time slices does. The place at
 * which the signal came is then on no thread's stack, and is found by searching the memory. One
 * thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_PARKED_FIBERS_H
#define TOOLS_CTL_ATTACH_LINUX_X86_PARKED_FIBERS_H

#include "tools/ctl/attach/linux/x86/remote.h"

/* Lists the address of each word that holds such a pc, or did so once. It reads all of the
 * process's private memory, unless that has no handler for a signal that a scheduler would use. */
void parked_fibers_find(const struct remote *remote, struct buffer *addresses);

#endif
