#include "tools/analysis/merge/siblings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "core/format/job.h"
#include "tools/analysis/read/folder.h"
#include "tools/analysis/read/trace_file.h"

struct search {
    struct profile *profile;
    struct arena *scratch;
    bool with_other_ranks;
    struct keyed_table runs, traces, folders, files; /* sets */
    struct buffer candidates, found;
};

/* A child's trace is named like its parent's, with a pid before the extension. */
static bool list_beside(struct search *search, const char *file)
{
    struct stat status;
    if (stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    const char *base = path_base_name(file);
    const char *prefix = arena_copy(search->scratch, (struct span){file, (size_t)(base - file)});
    const char *extension = strrchr(base, '.');
    bool is_pid = extension && extension[1 + strspn(extension + 1, "0123456789")] == '\0';
    const char *suffix = extension && !is_pid ? extension : "";

    struct buffer key = {0};
    buffer_put_string(&key, span_of_text(prefix));
    buffer_put_string(&key, span_of_text(suffix));
    bool *was_listed =
        prefix && !key.failed ? keyed_table_put(&search->folders, buffer_span(&key)) : NULL;
    buffer_deinit(&key);
    if (!was_listed || *was_listed)
        return was_listed != NULL;
    *was_listed = true;
    return folder_list(prefix, suffix, search->scratch, &search->candidates) != ENOMEM;
}

/* Returns whether any process of the rank was loaded. */
static bool mark_as_partial(struct profile *profile, uint64_t run_id, uint64_t rank)
{
    bool is_loaded = false;
    for (size_t i = 0; i < profile->process_count; i++) {
        struct profile_process *process = &profile->processes[i];
        if (process->run_id == run_id && process->rank.exists && process->rank.number == rank)
            is_loaded = process->rank.is_partial = true;
    }
    return is_loaded;
}

static bool is_wanted(struct search *search, const struct process_record *process)
{
    uint64_t rank;
    return keyed_table_find(&search->runs, KEY_OF_ID(process->run_id)) &&
           !keyed_table_find(&search->traces, KEY_OF_ID(process->trace_id)) &&
           (!job_parse_rank(process->rank, &rank) ||
            mark_as_partial(search->profile, process->run_id, rank) || search->with_other_ranks);
}

static bool consider(struct search *search, const char *path)
{
    struct trace_file file;
    struct profile_error error;
    const struct process_record *process = &file.catalog.process;
    bool is_open = trace_file_open(&file, path, search->scratch, &error);
    bool ok = is_open || error.failure != PROFILE_NO_MEMORY;
    if (is_open && file.catalog.has_process && is_wanted(search, process)) {
        const char *kept = profile_keep_text(search->profile, span_of_text(path));
        buffer_put(&search->found, (const void *)&kept, sizeof kept);
        ok = kept && keyed_table_put(&search->traces, KEY_OF_ID(process->trace_id));
    }
    trace_file_close(&file);
    return ok && !search->found.failed;
}

static bool run_search(struct search *search)
{
    for (size_t i = 0; i < search->profile->process_count; i++) {
        const struct profile_process *process = &search->profile->processes[i];
        if (process->run_id && (!keyed_table_put(&search->runs, KEY_OF_ID(process->run_id)) ||
                                !keyed_table_put(&search->traces, KEY_OF_ID(process->trace_id)) ||
                                !keyed_table_put(&search->files, span_of_text(process->file)) ||
                                !list_beside(search, process->file)))
            return false;
    }
    const char **candidates = (void *)search->candidates.data;
    for (size_t i = 0; i < search->candidates.bytes / sizeof *candidates; i++)
        if (strcmp(candidates[i], "-") != 0 &&
            !keyed_table_find(&search->files, span_of_text(candidates[i])) &&
            !consider(search, candidates[i]))
            return false;
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool profile_find_siblings(struct profile *profile, bool with_other_ranks, const char ***names,
                           size_t *count)
{
    struct search search = {profile,
                            arena_create(),
                            with_other_ranks,
                            KEYED_TABLE_OF(bool),
                            KEYED_TABLE_OF(bool),
                            .folders = KEYED_TABLE_OF(bool),
                            .files = KEYED_TABLE_OF(bool)};
    bool ok = search.scratch && run_search(&search);
    *names = ok ? arena_allocate(profile->arena, search.found.bytes) : NULL;
    *count = *names ? search.found.bytes / sizeof **names : 0;
    if (*count) {
        memcpy((void *)*names, search.found.data, search.found.bytes);
        qsort((void *)*names, *count, sizeof **names, compare_names);
    }
    arena_destroy(search.scratch);
    keyed_table_deinit(&search.runs);
    keyed_table_deinit(&search.traces);
    keyed_table_deinit(&search.folders);
    keyed_table_deinit(&search.files);
    buffer_deinit(&search.candidates);
    buffer_deinit(&search.found);
    return *names != NULL;
}
