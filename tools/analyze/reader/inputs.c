#include "tools/analyze/reader/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analyze/reader/failure.h"
#include "tools/analyze/reader/folder.h"

static void put_input(struct buffer *inputs, const char *name, bool is_from_folder)
{
    struct input input = {name, is_from_folder, .place = inputs->bytes / sizeof input};
    buffer_put(inputs, &input, sizeof input);
}

static bool add_folder(const char *name, struct arena *arena, struct buffer *inputs,
                       struct profile_error *error)
{
    struct buffer listed = {0};
    int failure = folder_list(name, TRACE_SUFFIX, arena, &listed);
    const char **paths = (void *)listed.data;
    size_t count = listed.bytes / sizeof *paths;
    for (size_t i = 0; i < count; i++)
        put_input(inputs, paths[i], true);
    buffer_deinit(&listed);
    if (failure == ENOMEM)
        return profile_fail_for_memory(error, name);
    if (failure)
        return profile_fail(error, PROFILE_UNREADABLE, "%s: cannot read it: %s", name,
                            strerror(failure));
    return count || profile_fail(error, PROFILE_NO_TRACES,
                                 "%s: the directory has no traces (*" TRACE_SUFFIX ")", name);
}

static bool look_up(const char *name, struct stat *status)
{
    return strcmp(name, "-") != 0 && stat(name, status) == 0;
}

/* False without memory. A file that cannot be read says so later. */
static bool count_combined(struct input *input)
{
    struct stat status;
    if (!look_up(input->name, &status) || !S_ISREG(status.st_mode))
        return true;
    struct arena *scratch = arena_create();
    if (!scratch)
        return false;
    struct trace_file file;
    struct profile_error error;
    bool is_open = trace_file_open(&file, input->name, scratch, &error);
    if (is_open) {
        const struct profile_process *members =
            combined_processes(&file.combined, &input->combined_count);
        input->has_only_parts = input->combined_count > 0;
        for (size_t i = 0; i < input->combined_count; i++)
            input->has_only_parts &= members[i].part != 0;
    }
    trace_file_close(&file);
    arena_destroy(scratch);
    return is_open || error.failure != PROFILE_NO_MEMORY;
}

static int compare_inputs(const void *a, const void *b)
{
    const struct input *first = a;
    const struct input *second = b;
    if (first->has_only_parts != second->has_only_parts)
        return first->has_only_parts - second->has_only_parts;
    if (first->combined_count != second->combined_count)
        return first->combined_count > second->combined_count ? -1 : 1;
    return (first->place > second->place) - (first->place < second->place);
}

bool inputs_list(const char *const *names, size_t name_count, struct arena *arena,
                 struct buffer *inputs, struct profile_error *error)
{
    if (name_count == 0)
        return profile_fail(error, PROFILE_NO_TRACES, "no trace was named");
    for (size_t i = 0; i < name_count; i++) {
        struct stat status;
        if (!look_up(names[i], &status) || !S_ISDIR(status.st_mode))
            put_input(inputs, names[i], false);
        else if (!add_folder(names[i], arena, inputs, error))
            return false;
        if (inputs->failed)
            return profile_fail_for_memory(error, names[i]);
    }
    struct input *list = (void *)inputs->data;
    size_t count = inputs->bytes / sizeof *list;
    if (count < 2)
        return true;
    for (size_t i = 0; i < count; i++)
        if (!count_combined(&list[i]))
            return profile_fail_for_memory(error, list[i].name);
    qsort(list, count, sizeof *list, compare_inputs);
    return true;
}

uint64_t inputs_total_bytes(const struct input *inputs, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        if (!look_up(inputs[i].name, &status) || !S_ISREG(status.st_mode))
            return 0;
        total += (uint64_t)status.st_size;
    }
    return total;
}
