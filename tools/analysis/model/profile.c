/* Manages what a profile owns: its arrays, its text and its warnings. */
#include "tools/analysis/model/profile.h"

#include <stdio.h>

#include "tools/analysis/base/arena.h"
#include "tools/analysis/base/growth.h"
#include "tools/analysis/model/path_table.h"

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    path_rows_deinit(&profile->path_rows);
    for (size_t i = 0; i < profile->function_count; i++) {
        histogram_deinit(&profile->functions[i].durations);
        if (profile->functions[i].folded)
            path_free_durations(profile->functions[i].folded);
    }
    if (profile->load_state)
        profile->destroy_load_state(profile->load_state);
    free(profile->labels);
    free(profile->processes);
    free(profile->modules);
    free(profile->functions);
    free(profile->threads);
    free(profile->row_of_path);
    free(profile->lines);
    buffer_deinit(&profile->doubts);
    buffer_deinit(&profile->usage);
    free((void *)profile->warnings);
    arena_destroy(profile->arena);
    free(profile);
}

uint64_t profile_start_wall_ns(const struct profile *profile)
{
    uint64_t earliest_ns = 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        uint64_t start_ns = profile->processes[i].start_wall_ns;
        if (start_ns && (!earliest_ns || start_ns < earliest_ns))
            earliest_ns = start_ns;
    }
    return earliest_ns;
}

const char *profile_keep_text(struct profile *profile, struct span text)
{
    return arena_copy(profile->arena, text);
}

const char *profile_keep_formatted(struct profile *profile, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return NULL;
    const char *kept = profile_keep_text(profile, span_of_text(text));
    free(text);
    return kept;
}

uint32_t profile_add_labels(struct profile *profile, struct span pairs)
{
    size_t count;
    const char **parts = arena_split_joined(
        profile->arena, (struct span){pairs.data, pairs.bytes - (pairs.bytes > 0)}, &count);
    count /= 2;
    const char **values = parts ? arena_allocate(profile->arena, count * sizeof *values) : NULL;
    struct profile_labels *sets =
        values ? with_room_for_one(profile->labels, profile->labels_count, sizeof *sets) : NULL;
    if (!sets)
        return PROFILE_NONE;
    for (size_t i = 0; i < count; i++) {
        values[i] = parts[2 * i + 1];
        parts[i] = parts[2 * i];
    }
    profile->labels = sets;
    sets[profile->labels_count] = (struct profile_labels){parts, values, .count = count};
    return (uint32_t)profile->labels_count++;
}

bool profile_warn(struct profile *profile, const char *format, ...)
{
    const char **warnings =
        with_room_for_one((void *)profile->warnings, profile->warning_count, sizeof *warnings);
    if (!warnings)
        return false;
    profile->warnings = warnings;

    va_list arguments;
    va_start(arguments, format);
    const char *kept = profile_keep_formatted(profile, format, arguments);
    va_end(arguments);
    size_t count = profile->warning_count;
    if (kept && (!count || strcmp(warnings[count - 1], kept) != 0))
        warnings[profile->warning_count++] = kept;
    return kept != NULL;
}

bool profile_has_function(const struct profile *profile, uint32_t flag)
{
    for (size_t i = 0; profile->functions && i < profile->function_count; i++)
        if (profile->functions[i].flags & flag)
            return true;
    return false;
}
