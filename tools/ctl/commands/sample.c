/* trace-ctl sample: estimates a profile by looking at the stacks of a process at regular
 * intervals. */
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "core/base/path.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/request/overwrite.h"
#include "tools/analysis/views/views.h"
#include "tools/console/destination.h"
#include "tools/console/messages.h"
#include "tools/console/show.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/commands/sampling.h"
#include "tools/ctl/process/waiting.h"
#include "tools/ctl/sampling/outside.h"
#include "tools/ctl/sampling/sample_trace.h"
#include "tools/platform/system.h"

enum { DEFAULT_DURATION_S = 10 };

static bool check_overwrite(const struct request *request, const struct profile *profile)
{
    struct request_error error = {0};
    return output_is_harmless(request, profile, &error) || show_error(&error);
}

/* This runs before the sampling, so that the user does not wait for a report that cannot be saved.
 */
static bool check_output(const struct arguments *arguments, const struct target *target)
{
    const char *path = arguments->request.output_path;
    if (!path)
        return true;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return print_error("cannot write %s: %s", path, strerror(EISDIR));
    if (access(exists ? path : dirname(folder), W_OK) != 0)
        return print_error("cannot write %s: %s", path, strerror(errno));
    bool has_trace = target && !target->is_outside;
    struct profile_process process = {.file = has_trace ? target->trace.name : ""};
    struct profile_module program = {.path = has_trace ? target->trace.catalog.process.program.data
                                             : target  ? ""
                                                       : arguments->program[0]};
    return check_overwrite(
        &arguments->request,
        &(struct profile){&process, &program, .process_count = 1, .module_count = 1});
}

static void print_rate(const struct sampling *sampling, enum sampling_end end)
{
    static const char *const ENDINGS[] = {
        [SAMPLING_DONE] = "",
        [SAMPLING_INTERRUPTED] = ", until the interruption",
        [SAMPLING_GONE] = ", until the process ended",
        [SAMPLING_DORMANT] = ", until the process went dormant",
    };
    const struct sample_source *source = sampling->source;
    const struct samples *samples = &sampling->samples;
    struct buffer line = {0};
    put_counted(&line, sampling->names ? source->rounds : samples->count, "sample", "samples");
    append(&line, " of ");
    put_counted(&line, samples_thread_count(samples), "thread", "threads");
    if (samples_process_count(samples) > 1)
        append_format(&line, " of %s processes", number_count(samples_process_count(samples)).text);
    append_format(&line, " in %s%s", number_duration(source->duration_ns).text, ENDINGS[end]);
    if (sampling->names)
        append_format(&line, ": %.1f a second, of %" PRIu32 " asked for",
                      (double)source->rounds * (double)NS_PER_S / (double)source->duration_ns,
                      sampling->arguments->rate);
    else
        append_format(&line, ", %s", samples->method);
    if (samples->cut_count)
        append_format(&line, "; %s of the stacks could not be finished",
                      number_count(samples->cut_count).text);
    print_error("took %s", terminated(&line));
    buffer_deinit(&line);
}

/* Patterns apply to a profile, so with those the file is a summary of one. */
static bool writes_trace(const struct arguments *arguments)
{
    const struct function_filter *filter = &arguments->request.filter;
    return arguments->writes_trace && !filter->include.count && !filter->exclude.count;
}

static bool write_trace(struct sampling *sampling)
{
    const struct request *request = &sampling->arguments->request;
    const struct samples *samples = &sampling->samples;
    struct buffer trace = {0};
    sample_trace_write(&sampling->frame_names, true, &trace);
    bool written = trace.failed
                       ? print_no_memory()
                       : check_overwrite(request, sampling->frame_names.profile) &&
                             destination_write_bytes(request->output_path, buffer_span(&trace));
    buffer_deinit(&trace);
    const char *notes = (const char *)samples->notes.data;
    for (size_t at = 0; at < samples->notes.bytes; at += strlen(notes + at) + 1)
        print_warning(notes + at);
    for (size_t i = 0; i < sampling->frame_names.profile->warning_count; i++)
        print_warning(sampling->frame_names.profile->warnings[i]);
    if (samples->loss)
        print_warning(samples->loss);
    return written;
}

static bool write_report(struct sampling *sampling)
{
    const struct request *request = &sampling->arguments->request;
    struct profile *profile =
        sampling_estimate(sampling, request->format->needs_labels || request->view->needs_labels);
    bool written = profile && check_overwrite(request, profile) &&
                   sampling_show(sampling, request->view, profile);
    profile_destroy(profile);
    return written;
}

static bool sample(struct sampling *sampling, struct target *target)
{
    struct arguments *arguments = sampling->arguments;
    uint64_t default_ns = target ? DEFAULT_DURATION_S * NS_PER_S : UINT64_MAX;
    enum sampling_end end =
        source_run(sampling->source, arguments->duration_ns ? arguments->duration_ns : default_ns);
    if (target && sampling->source->rounds == 0 && end == SAMPLING_DORMANT)
        return print_dormant(arguments, target);
    if (target && sampling->source->rounds == 0 && end == SAMPLING_GONE)
        return print_error("%s has ended", target->title);
    bool written = writes_trace(arguments) ? write_trace(sampling) : write_report(sampling);
    print_rate(sampling, end);
    if (!target)
        arguments->exit_status = outside_await_command(sampling->source);
    return written;
}

static bool run_in_job(struct arguments *arguments, struct target *target, const struct job *job)
{
    bool has_runtime = target && !target->is_outside;
    if (has_runtime && arguments->request.selection.running && !target->pid)
        return print_error("%s cannot be seen from here, so --running cannot tell which "
                           "threads run",
                           target->title);
    if (!check_output(arguments, target))
        return false;
    struct names names;
    struct sampling sampling;
    if (target)
        system_catch_interruptions();
    if (has_runtime)
        names_init(&names, target);
    bool written = sampling_init(&sampling, arguments, target, has_runtime ? &names : NULL, false);
    sampling.samples.job = job;
    written = written && sample(&sampling, target);
    sampling_deinit(&sampling);
    if (has_runtime)
        names_deinit(&names);
    return written;
}

/* A launcher starts this tool once for each rank. Its files are named like those of the runtime. */
static bool run(struct arguments *arguments, struct target *target)
{
    struct job job = target ? (struct job){0} : job_of_environment(environ);
    struct buffer renamed = {0};
    const char *path = arguments->request.output_path;
    struct stat status;
    if (job.rank && path && (stat(path, &status) != 0 || S_ISREG(status.st_mode))) {
        size_t stem = path_stem_bytes(path);
        append_format(&renamed, "%.*s" RANK_INFIX "%" PRIu64 "%s", (int)stem, path, job.rank,
                      path + stem);
        arguments->request.output_path = terminated(&renamed);
    }
    bool written =
        job.name.failed || renamed.failed ? print_no_memory() : run_in_job(arguments, target, &job);
    arguments->request.output_path = path;
    buffer_deinit(&renamed);
    buffer_deinit(&job.name);
    return written;
}

static const struct view *const SAMPLE_VIEWS[] = {
    &VIEW_BY_FUNCTION, &VIEW_BY_PATH,   &VIEW_BY_THREAD,
    &VIEW_BY_PROCESS,  &VIEW_BY_MODULE, &VIEW_BY_FILE,
    &VIEW_BY_LINE,     &VIEW_BY_LABEL,  NULL};

static const struct option OPTIONS[] = {
    {OPTION_FOR, .help = "how long (10s, or until the command ends)"},
    {OPTION_RATE},
    {OPTION_OUTPUT},
    {OPTION_NATIVE},
    {OPTION_CHILDREN},
    {.name = "running",
     .help = "count a thread only while it runs",
     REQUEST_FLAG(selection.running),
     .is_never_ignored = true},
    {.views = SAMPLE_VIEWS},
    {OPTION_INCLUDE},
    {OPTION_EXCLUDE},
    {OPTION_SORT, .help = "exclusive, inclusive, waiting or name"},
    {OPTION_TOP},
    {OPTION_DEPTH},
    {OPTION_MIN_TIME},
    {OPTION_FULL_NAMES},
    {OPTION_SYMBOLS},
    {OPTION_FORMAT, .help = "table, json, csv, summary, folded and others"},
    {0},
};

const struct command COMMAND_SAMPLE = {
    .name = "sample",
    .help = "a profile of estimates, of any process or of a command after --",
    .options = OPTIONS,
    .output = OUTPUT_REPORT,
    .has_target = true,
    .takes_any_process = true,
    .takes_program = true,
    .run = run,
};
