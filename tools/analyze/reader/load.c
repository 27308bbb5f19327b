/* Turns a list of names into a profile: each trace in turn is replayed, settled and merged. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analyze/reader/folder.h"
#include "tools/analyze/reader/merger.h"
#include "tools/analyze/reader/workers.h"

struct input {
    const char *name;
    bool is_from_folder;
};

struct loader {
    struct profile *profile;
    const struct profile_options *options;
    struct profile_error *error;
    struct buffer inputs;
    struct reading_progress progress;
    struct keyed_table first_names; /* by trace id, or by device and inode */
    struct merger merger;
};

static bool out_of_memory(struct loader *loader, const char *name)
{
    return profile_fail(loader->error, PROFILE_NO_MEMORY, "%s: out of memory", name);
}

static bool add_folder(struct loader *loader, const char *name)
{
    size_t bytes = strlen(name);
    char *prefix = arena_allocate(loader->profile->arena, bytes + 2);
    if (!prefix)
        return out_of_memory(loader, name);
    snprintf(prefix, bytes + 2, "%s%s", name, name[bytes - 1] == '/' ? "" : "/");

    struct buffer listed = {0};
    int failure = folder_list(prefix, TRACE_SUFFIX, loader->profile->arena, &listed);
    const char **paths = (void *)listed.data;
    size_t count = listed.bytes / sizeof *paths;
    for (size_t i = 0; i < count; i++)
        buffer_put(&loader->inputs, &(struct input){paths[i], true}, sizeof(struct input));
    buffer_deinit(&listed);
    if (failure == ENOMEM)
        return out_of_memory(loader, name);
    if (failure)
        return profile_fail(loader->error, PROFILE_UNREADABLE, "%s: cannot read it: %s", name,
                            strerror(failure));
    return count || profile_fail(loader->error, PROFILE_NO_TRACES,
                                 "%s: the directory has no traces (*" TRACE_SUFFIX ")", name);
}

static bool add_input(struct loader *loader, const char *name)
{
    struct stat status;
    if (strcmp(name, "-") == 0 || stat(name, &status) != 0 || !S_ISDIR(status.st_mode))
        buffer_put(&loader->inputs, &(struct input){name, false}, sizeof(struct input));
    else if (!add_folder(loader, name))
        return false;
    return !loader->inputs.failed || out_of_memory(loader, name);
}

static uint64_t total_bytes(const struct input *inputs, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        if (strcmp(inputs[i].name, "-") == 0 || stat(inputs[i].name, &status) != 0 ||
            !S_ISREG(status.st_mode))
            return 0;
        total += (uint64_t)status.st_size;
    }
    return total;
}

static const char **first_name_of(struct loader *loader, const struct trace_file *file)
{
    uint64_t inode[] = {file->status.st_dev, file->status.st_ino};
    uint64_t trace_id = file->catalog.process.trace_id;
    return keyed_table_put(&loader->first_names,
                           trace_id ? KEY_OF_ID(trace_id) : (struct span){inode, sizeof inode});
}

static bool add_trace(struct loader *loader, struct trace_file *file)
{
    const char **first_name = first_name_of(loader, file);
    if (!first_name)
        return false;
    if (*first_name) {
        loader->progress.earlier_bytes += (uint64_t)file->status.st_size;
        return profile_warn(loader->profile, "%s: the same trace as %s, so it counts only once",
                            file->name, *first_name);
    }
    *first_name = file->name;

    bool had_writer =
        S_ISREG(file->status.st_mode) && trace_file_has_writer(file->scanner.descriptor);
    struct tally tally;
    struct ending ending;
    bool ok = tally_init(&tally) &&
              workers_replay(file, &tally, loader->options, loader->progress) &&
              ending_settle(&ending, file, &tally, had_writer, loader->profile) &&
              merger_add(&loader->merger, file, &tally, &ending);
    loader->progress.earlier_bytes += file->scanner.read_bytes;
    tally_deinit(&tally);
    return ok;
}

/* One bad file in a directory should not hide what all the others hold. */
static bool load_input(struct loader *loader, const struct input *input)
{
    struct profile *profile = loader->profile;
    struct trace_file file;
    bool ok = false;
    if (trace_file_open(&file, input->name, profile->arena, loader->error)) {
        ok = add_trace(loader, &file) || out_of_memory(loader, file.name);
    } else if (input->is_from_folder && loader->error->failure != PROFILE_NO_MEMORY) {
        profile->complete = profile->lost_events_known = false;
        ok = profile_warn(profile, "%s, so it is left out", loader->error->message) ||
             out_of_memory(loader, file.name);
    }
    trace_file_close(&file);
    return ok;
}

static bool load_all(struct loader *loader, const char *const *names, size_t name_count)
{
    if (name_count == 0)
        return profile_fail(loader->error, PROFILE_NO_TRACES, "no trace was named");
    for (size_t i = 0; i < name_count; i++)
        if (!add_input(loader, names[i]))
            return false;
    const struct input *inputs = (const void *)loader->inputs.data;
    size_t count = loader->inputs.bytes / sizeof *inputs;
    loader->progress.total_bytes = total_bytes(inputs, count);
    for (size_t i = 0; i < count; i++)
        if (!load_input(loader, &inputs[i]))
            return false;
    /* If every file was left out, the error of the last one stands. */
    return loader->profile->process_count &&
           (merger_finish(&loader->merger) || out_of_memory(loader, names[0]));
}

struct profile *profile_load(const char *const *names, size_t name_count,
                             const struct profile_options *options, struct profile_error *error)
{
    static const struct profile_options defaults = {0};
    struct profile *profile = calloc(1, sizeof *profile);
    struct loader loader = {
        .profile = profile,
        .options = options ? options : &defaults,
        .error = error,
        .first_names = KEYED_TABLE_OF(const char *),
    };
    if (profile)
        *profile =
            (struct profile){.complete = true, .lost_events_known = true, .arena = arena_create()};
    bool ok = profile && profile->arena && merger_init(&loader.merger, profile)
                  ? load_all(&loader, names, name_count)
                  : profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    merger_deinit(&loader.merger);
    keyed_table_deinit(&loader.first_names);
    buffer_deinit(&loader.inputs);
    if (ok)
        return profile;
    profile_destroy(profile);
    return NULL;
}
