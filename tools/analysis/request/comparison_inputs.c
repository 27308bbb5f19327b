#include "tools/analysis/request/comparison_inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/format/chunk.h"
#include "core/format/job.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/compare/matching.h"
#include "tools/analysis/compare/saved/saved_report.h"
#include "tools/analysis/read/folder.h"
#include "tools/analysis/read/trace_file.h"
#include "tools/analysis/report/rounds.h"
#include "tools/analysis/request/overwrite.h"
#include "tools/platform/system.h"

enum { MAX_REPORT_BYTES = 1 << 30 };

struct loader {
    struct comparison_inputs *inputs;
    struct request *request;
    struct request_error *error;
    bool with_paths, lacks_events;
    struct arena *arena;
    /* The traces of the side that is being loaded. Each has an entry in both buffers. */
    struct buffer names, round_members;
};

static struct profile *new_profile(const struct loader *loader)
{
    return loader->inputs->analysis.profile;
}

static size_t run_count(const struct comparison_inputs *inputs)
{
    return inputs->run_list.bytes / sizeof(struct run);
}

/* Returns NULL without memory. The pointer is valid until the next run is added. */
static struct run *add_run(struct loader *loader)
{
    struct buffer *list = &loader->inputs->run_list;
    struct run *run = buffer_reserve(list, sizeof *run);
    if (!run)
        return NULL;
    list->bytes += sizeof *run;
    return run_init(run) ? run : NULL;
}

static bool take_analysis(struct loader *loader, struct analysis *analysis)
{
    struct selection selection = loader->request->selection;
    selection.percentiles |= loader->request->needs_durations;
    struct run *run = add_run(loader);
    return (run && run_take_profile(run, &analysis->symbolizer, selection, loader->with_paths)) ||
           request_fail_for_memory(loader->error);
}

static bool warn_once(struct loader *loader, const char *text)
{
    struct profile *profile = new_profile(loader);
    for (size_t i = 0; i < profile->warning_count; i++)
        if (strcmp(profile->warnings[i], text) == 0)
            return true;
    return profile_warn(profile, "%s", text) || request_fail_for_memory(loader->error);
}

/* Loads one round as a run. Only the warnings from loading a baseline are passed on. Later ones are
 * about its source files, and would mostly say that its binary has been rebuilt. That does no harm,
 * because the names are in the trace. */
static bool load_round(struct loader *loader, const char *const *names, size_t count,
                       enum side side)
{
    struct analysis analysis;
    bool ok = analysis_init(&analysis, loader->request, names, count, loader->error);
    for (size_t i = 0; ok && side == SIDE_BASE && i < analysis.profile->warning_count; i++)
        ok = warn_once(loader, analysis.profile->warnings[i]);
    loader->lacks_events |= ok && !analysis.profile->complete;
    ok = ok && take_analysis(loader, &analysis);
    analysis_deinit(&analysis);
    return ok;
}

/* A file that cannot be opened becomes a run of its own. Loading that run fails later, with the
 * proper message. */
static void add_trace(struct loader *loader, const char *name)
{
    struct round_member round_member = {.program = ""};
    struct trace_file file;
    struct profile_error error;
    bool is_open = trace_file_open(&file, name, loader->arena, &error);
    loader->round_members.failed |= !is_open && error.failure == PROFILE_NO_MEMORY;
    if (is_open && file.catalog.has_process) {
        const struct process_record *process = &file.catalog.process;
        round_member = (struct round_member){.program = process->program.data,
                                             .run_id = process->run_id,
                                             .pid = process->pid,
                                             .parent_pid = process->parent_pid,
                                             .file = name,
                                             .command = process->arguments.data};
        job_parse_rank(process->rank, &round_member.rank);
    }
    trace_file_close(&file);
    buffer_put(&loader->names, (const void *)&name, sizeof name);
    buffer_put(&loader->round_members, &round_member, sizeof round_member);
}

static bool load_rounds(struct loader *loader, enum side side)
{
    const char *const *names = (const void *)loader->names.data;
    struct round_member *round_members = (void *)loader->round_members.data;
    size_t count = loader->names.bytes / sizeof *names;
    if (loader->names.failed || loader->round_members.failed)
        return request_fail_for_memory(loader->error);
    if (!count)
        return true;
    struct rounds rounds = assign_rounds(round_members, count);
    const char **chosen = arena_allocate(loader->arena, count * sizeof *chosen);
    if (!chosen || !rounds.count)
        return request_fail_for_memory(loader->error);
    bool ok = true;
    for (size_t round = 0; ok && round < rounds.count; round++) {
        size_t chosen_count = 0;
        for (size_t i = 0; i < count; i++)
            if (round_members[i].round == round)
                chosen[chosen_count++] = names[i];
        ok = load_round(loader, chosen, chosen_count, side);
    }
    loader->names.bytes = loader->round_members.bytes = 0;
    return ok;
}

static bool add_report(struct loader *loader, const char *name, struct span contents)
{
    struct request *request = loader->request;
    struct run *run = add_run(loader);
    if (!run)
        return request_fail_for_memory(loader->error);
    struct buffer error = {0};
    bool ok = saved_report_read(run, name, contents, &request->filter, &error) ||
              request_fail(loader->error, "%s", terminated(&error));
    buffer_deinit(&error);
    if (!ok)
        return false;
    struct profile *profile = new_profile(loader);
    const struct profile_selection *events = &request->events;
    loader->lacks_events |= run->incomplete != NULL;
    if (run->incomplete)
        ok &= profile_warn(profile, "%s", run->incomplete);
    if (run->by_function.is_cut)
        ok &= profile_warn(
            profile, "%s lacks rows, as after --top, so what it does not list is unknown", name);
    if (events->from.kind || events->to.kind || events->thread_count || events->label_count ||
        request->filter.focus.count)
        ok &=
            profile_warn(profile,
                         "%s is a report, which no window, thread, label or focus narrows; it must "
                         "have been saved with the same options",
                         name);
    return ok || request_fail_for_memory(loader->error);
}

/* The first bytes of a pipe have been read to see what it holds, and cannot be read again. The
 * trace is therefore copied to a temporary file. */
static bool load_piped_trace(struct loader *loader, const char *name, int descriptor,
                             struct buffer *contents)
{
    int copy = system_create_temporary();
    int error = copy < 0 ? errno : 0;
    for (uint64_t offset = 0; !error && contents->bytes;) {
        error = regular_file_write(copy, offset, buffer_span(contents));
        offset += contents->bytes;
        contents->bytes = 0;
        error = error ? error : read_up_to(descriptor, contents, 1);
    }
    struct descriptor_name path = system_name_of(copy);
    bool ok = error ? request_fail(loader->error, "%s: cannot keep it in a temporary file: %s",
                                   name, strerror(error))
                    : load_round(loader, &(const char *){path.text}, 1, SIDE_BASE);
    if (copy >= 0)
        close(copy);
    return ok;
}

static bool add_base_file(struct loader *loader, const char *name)
{
    int descriptor = strcmp(name, "-") == 0 ? dup(STDIN_FILENO) : open(name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return request_fail(loader->error, "%s: cannot read the baseline: %s", name,
                            strerror(errno));
    struct buffer contents = {0};
    int error = read_up_to(descriptor, &contents, FILE_MAGIC_BYTES);
    bool is_trace = starts_like_trace(buffer_span(&contents)), ok = true;
    if (!error && !is_trace)
        error = read_up_to(descriptor, &contents, MAX_REPORT_BYTES);
    if (error || contents.bytes >= MAX_REPORT_BYTES)
        ok = request_fail(loader->error, "%s: cannot read the baseline: %s", name,
                          strerror(error ? error : EFBIG));
    else if (!is_trace)
        ok = add_report(loader, name, buffer_span(&contents));
    else if (strcmp(name, "-") == 0 || lseek(descriptor, 0, SEEK_SET) != 0)
        ok = load_piped_trace(loader, name, descriptor, &contents);
    else
        add_trace(loader, name);
    close(descriptor);
    buffer_deinit(&contents);
    return ok;
}

/* Saved reports are used only if the folder has no traces, because they may have been made from
 * those same traces. */
static bool add_base_folder(struct loader *loader, const char *name)
{
    static const char *const SUFFIXES[] = {TRACE_SUFFIX, ".json", ".csv"};
    struct buffer listed = {0};
    int error = 0;
    size_t tried = 0;
    while (!error && !listed.bytes && tried < COUNT_OF(SUFFIXES))
        error = folder_list(name, SUFFIXES[tried++], loader->arena, &listed);
    bool ok =
        !error || request_fail(loader->error, "%s: cannot read it: %s", name, strerror(error));
    if (ok && !listed.bytes)
        ok = request_fail(loader->error,
                          "%s: the directory has no traces (*.trc) or reports (*.json, *.csv)",
                          name);
    const char *const *paths = (const void *)listed.data;
    for (size_t i = 0; ok && i < listed.bytes / sizeof *paths; i++) {
        if (tried == 1)
            add_trace(loader, paths[i]);
        else
            ok = output_spares_inputs(loader->request, &paths[i], 1, loader->error) &&
                 add_base_file(loader, paths[i]);
    }
    buffer_deinit(&listed);
    return ok;
}

static bool load_baseline(struct loader *loader)
{
    for (size_t i = 0; i < loader->request->baseline_count; i++) {
        const char *name = loader->request->baselines[i];
        struct stat status;
        bool is_folder = stat(name, &status) == 0 && S_ISDIR(status.st_mode);
        if (!(is_folder ? add_base_folder : add_base_file)(loader, name))
            return false;
    }
    return load_rounds(loader, SIDE_BASE);
}

static bool can_be_read_again(const struct profile *profile)
{
    struct stat status;
    for (size_t i = 0; i < profile->process_count; i++)
        if (stat(profile->processes[i].file, &status) != 0 || !S_ISREG(status.st_mode))
            return false;
    return true;
}

/* The merged profile becomes the last run. With a single new round it is the new side. With
 * several, each round is loaded as a run of its own, and the merged one only links the rows to the
 * profile. */
static bool load_new_side(struct loader *loader)
{
    struct comparison_inputs *inputs = loader->inputs;
    const struct profile *profile = new_profile(loader);
    size_t runs = count_runs(profile);
    if (!runs)
        return request_fail_for_memory(loader->error);
    if (runs > 1 && can_be_read_again(profile)) {
        for (size_t i = 0; i < profile->process_count; i++)
            if (!i || strcmp(profile->processes[i].file, profile->processes[i - 1].file) != 0)
                add_trace(loader, profile->processes[i].file);
        if (!load_rounds(loader, SIDE_NEW))
            return false;
    }
    size_t separate = run_count(inputs) - inputs->runs.base_count;
    inputs->runs.new_count = separate ? separate : 1;
    inputs->runs.linking = run_count(inputs);
    return take_analysis(loader, &inputs->analysis);
}

/* If a file in a folder could not be read, only the merged profile knows. The first new run is then
 * marked as incomplete, so that the gate sees it. */
static void pass_on_shortfall(const struct runs *runs)
{
    for (size_t i = runs->base_count; i < runs->base_count + runs->new_count; i++)
        if (runs->all[i].incomplete)
            return;
    runs->all[runs->base_count].incomplete = runs->all[runs->linking].incomplete;
}

static bool load(struct loader *loader)
{
    struct comparison_inputs *inputs = loader->inputs;
    struct runs *runs = &inputs->runs;
    struct request *request = loader->request;
    if (!analysis_init(&inputs->analysis, request, request->files, request->file_count,
                       loader->error))
        return false;
    if (!load_baseline(loader))
        return false;
    runs->base_count = run_count(inputs);
    if (!load_new_side(loader))
        return false;
    new_profile(loader)->complete &= !loader->lacks_events;
    runs->all = (void *)inputs->run_list.data;
    pass_on_shortfall(runs);
    return match_functions(runs->all, run_count(inputs), runs->base_count, &runs->identity_count) ||
           request_fail_for_memory(loader->error);
}

bool comparison_inputs_init(struct comparison_inputs *inputs, struct request *request,
                            bool with_paths, struct request_error *error)
{
    *inputs = (struct comparison_inputs){0};
    struct loader loader = {inputs, request, error, with_paths, .arena = arena_create()};
    bool ok = loader.arena ? load(&loader) : request_fail_for_memory(error);
    arena_destroy(loader.arena);
    buffer_deinit(&loader.names);
    buffer_deinit(&loader.round_members);
    return ok;
}

void comparison_inputs_deinit(struct comparison_inputs *inputs)
{
    for (size_t i = 0; i < run_count(inputs); i++)
        run_deinit((struct run *)inputs->run_list.data + i);
    buffer_deinit(&inputs->run_list);
    analysis_deinit(&inputs->analysis);
}
