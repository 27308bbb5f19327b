/* Takes what perf events have reported: samples, new code, and threads that begin, end or get a
 * name. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_PERF_RECORDS_H
#define TOOLS_CTL_SAMPLING_LINUX_PERF_RECORDS_H

#include "tools/ctl/sampling/linux/watch.h"

void perf_records_take(struct watch *watch);

#endif
