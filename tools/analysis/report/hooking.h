/* Tells how many functions got their hooks at run time, and which were left alone. A module that
 * several processes have in common is told of with the first of them. */
#ifndef TOOLS_ANALYSIS_REPORT_HOOKING_H
#define TOOLS_ANALYSIS_REPORT_HOOKING_H

#include "tools/analysis/sources/symbolizer.h"

static inline bool hooking_is_of(const struct profile_module *module, size_t process)
{
    return module->wanted_functions && module->first_process == process;
}

/* The first function of this process from `function` on that has a reason, or PROFILE_NONE. */
uint32_t hooking_next_refused(const struct profile *profile, size_t process, uint32_t function);

/* Appends the function's name and the reason. */
void hooking_append_refusal(struct buffer *out, const struct symbolizer *symbolizer,
                            uint32_t function);

#endif
