/* The names that an export gives to the tool that wrote it and to the traced program. For
 * exports. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_CREDITS_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_CREDITS_H

#include "core/base/path.h"
#include "tools/analysis/model/profile.h"

#define EXPORTER "trace-analyze " TRACE_VERSION

/* Returns the base name of the program, or of the trace if the program is unknown. */
static inline const char *export_program_name(const struct profile_process *process)
{
    return path_base_name(process->program[0] ? process->program : process->file);
}

#endif
