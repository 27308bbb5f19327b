#include "tools/analysis/read/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "tools/analysis/model/failure.h"
#include "tools/analysis/read/folder.h"

static bool look_up(const char *name, struct stat *status)
{
    return strcmp(name, "-") != 0 && stat(name, status) == 0;
}

/* Reads the start of a file to fill in the input. Returns false only without memory: a file that
 * cannot be read is reported when it is loaded. */
static bool examine(struct input *input, struct arena *arena)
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
        const struct process_record *process = &file.catalog.process;
        input->job = process->job.bytes ? arena_copy(arena, process->job) : NULL;
        input->run_id = process->run_id;
        if (input->job)
            trace_file_read_to_clock(&file);
        input->start_wall_ns = file.catalog.first_clock.wall_ns;
    }
    trace_file_close(&file);
    arena_destroy(scratch);
    return is_open ? !arena_has_failed(arena) : error.failure != PROFILE_NO_MEMORY;
}

static bool add_input(struct buffer *inputs, struct input input, bool has_company,
                      struct arena *arena)
{
    input.place = inputs->bytes / sizeof input;
    if (has_company && !examine(&input, arena))
        return false;
    buffer_put(inputs, &input, sizeof input);
    return !inputs->failed;
}

static bool has_infix(const struct input *input, const char *infix)
{
    const char *found = strstr(path_base_name(input->name), infix);
    return found && (infix[strlen(infix) - 1] == '-' || found[strlen(infix)] == '.');
}

static bool is_current(const struct input *input)
{
    return !has_infix(input, CRASHED_INFIX) && !has_infix(input, SNAPSHOT_INFIX);
}

enum { OF_CRASH, OF_SNAPSHOT, OF_JOB, REASONS };

static int reason_to_leave_out(const struct input *input, const struct input *latest_job,
                               const struct keyed_table *current_runs)
{
    if (current_runs->count && has_infix(input, CRASHED_INFIX))
        return OF_CRASH;
    if (current_runs->count && !keyed_table_find(current_runs, KEY_OF_ID(input->run_id)))
        return OF_SNAPSHOT;
    return latest_job && input->job && strcmp(input->job, latest_job->job) != 0 ? OF_JOB : REASONS;
}

/* `first` is the index of the folder's first trace in `inputs`. Returns false without memory. */
static bool leave_out_earlier_runs(struct buffer *inputs, size_t first, struct profile *profile)
{
    static const char *const reasons[] = {"of a run that crashed earlier",
                                          "of a run whose trace is gone", "of another job"};
    struct input *list = (void *)inputs->data;
    size_t count = inputs->bytes / sizeof *list, kept = first;
    struct keyed_table current_runs = KEYED_TABLE_OF(bool);
    struct input latest_job = {0};
    bool ok = true;
    for (size_t i = first; i < count; i++) {
        if (!is_current(&list[i]))
            continue;
        ok &= keyed_table_put(&current_runs, KEY_OF_ID(list[i].run_id)) != NULL;
        if (list[i].job && list[i].start_wall_ns >= latest_job.start_wall_ns)
            latest_job = list[i];
    }
    size_t left_out[REASONS + 1] = {0};
    const char *examples[REASONS + 1] = {0};
    for (size_t i = first; i < count; i++) {
        int reason =
            reason_to_leave_out(&list[i], latest_job.job ? &latest_job : NULL, &current_runs);
        examples[reason] = left_out[reason]++ ? examples[reason] : list[i].name;
        if (reason == REASONS)
            list[kept++] = list[i];
    }
    inputs->bytes = kept * sizeof *list;
    keyed_table_deinit(&current_runs);
    for (int reason = 0; reason < REASONS; reason++)
        if (left_out[reason] == 1)
            ok &= profile_warn(profile, "%s: left out, since it is %s; name it to read it",
                               examples[reason], reasons[reason]);
        else if (left_out[reason])
            ok &= profile_warn(
                profile, "%s and %zu more: left out, since they are %s; name them to read them",
                examples[reason], left_out[reason] - 1, reasons[reason]);
    return ok;
}

static bool add_folder(const char *name, bool has_company, struct profile *profile,
                       struct buffer *inputs, struct profile_error *error)
{
    struct buffer listed = {0};
    int failure = folder_list(name, TRACE_SUFFIX, profile->arena, &listed);
    const char **paths = (void *)listed.data;
    size_t count = listed.bytes / sizeof *paths, first = inputs->bytes / sizeof(struct input);
    for (size_t i = 0; i < count && !failure; i++)
        if (!add_input(inputs, (struct input){paths[i], .is_from_folder = true},
                       has_company || count > 1, profile->arena))
            failure = ENOMEM;
    buffer_deinit(&listed);
    if (failure == ENOMEM || (!failure && !leave_out_earlier_runs(inputs, first, profile)))
        return profile_fail_for_memory(error, name);
    if (failure)
        return profile_fail(error, PROFILE_UNREADABLE, "%s: cannot read it: %s", name,
                            strerror(failure));
    return count || profile_fail(error, PROFILE_NO_TRACES,
                                 "%s: the directory has no traces (*" TRACE_SUFFIX ")", name);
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

bool inputs_list(const char *const *names, size_t name_count, struct profile *profile,
                 struct buffer *inputs, struct profile_error *error)
{
    if (name_count == 0)
        return profile_fail(error, PROFILE_NO_TRACES, "no trace was named");
    for (size_t i = 0; i < name_count; i++) {
        struct stat status;
        if (look_up(names[i], &status) && S_ISDIR(status.st_mode)) {
            if (!add_folder(names[i], name_count > 1, profile, inputs, error))
                return false;
        } else if (!add_input(inputs, (struct input){.name = names[i]}, name_count > 1,
                              profile->arena)) {
            return profile_fail_for_memory(error, names[i]);
        }
    }
    qsort(inputs->data, inputs->bytes / sizeof(struct input), sizeof(struct input), compare_inputs);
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
