/* Looks at one thread in a round. A blocked thread is read through /proc, and never notices. A
 * running one is left to perf events, or stopped. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_LOOKS_H
#define TOOLS_CTL_SAMPLING_LINUX_LOOKS_H

#include "tools/ctl/sampling/linux/watch.h"

/* For rota_take_round, with a struct watch. */
enum look look_at_thread(void *context, uint32_t index);

#endif
