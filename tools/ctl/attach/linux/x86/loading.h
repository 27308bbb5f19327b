/* Has the process load the runtime, and start it with the job's settings. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_LOADING_H
#define TOOLS_CTL_ATTACH_LINUX_X86_LOADING_H

#include "tools/ctl/attach/linux/x86/orders.h"

/* The block must be as orders_find_block has left it, and is read anew. On success the process has
 * a writer, and the job has the trace's path. */
bool loading_start_runtime(struct remote *remote, struct attach_block *block);

/* Releases a runtime that has no writer to do so. */
bool loading_release_runtime(struct remote *remote);

#endif
