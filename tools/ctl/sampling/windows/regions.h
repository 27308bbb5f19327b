/* Asks about the regions of another process's memory. Any thread may call it. */
#ifndef TOOLS_CTL_SAMPLING_WINDOWS_REGIONS_H
#define TOOLS_CTL_SAMPLING_WINDOWS_REGIONS_H

#include "tools/ctl/sampling/windows/process_code.h"

/* This is VirtualQueryEx, but it also returns under Wine if the process ends meanwhile. */
bool region_query(const struct process_code *code, uint64_t address,
                  MEMORY_BASIC_INFORMATION *region);

/* Whether memory can be read without harm. To read a guard page would take its protection away. */
bool is_readable_region(const MEMORY_BASIC_INFORMATION *region);

#endif
