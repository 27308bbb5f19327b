#include "tools/analyze/exports/notes.h"

#include "core/path.h"

const char *export_note(const struct report *report, size_t index)
{
    const struct profile *profile = report->profile;
    if (index < profile->warning_count)
        return profile->warnings[index];
    return index == profile->warning_count ? report->overhead_warning : NULL;
}

const char *export_program_name(const struct profile_process *process)
{
    return path_base_name(process->program[0] ? process->program : process->file);
}
