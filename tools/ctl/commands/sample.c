/* trace-ctl sample: estimates a profile by looking at the stacks of a process at regular
 * intervals. */
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/request/overwrite.h"
#include "tools/analysis/views/views.h"
#include "tools/console/messages.h"
#include "tools/console/show.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/measure/estimate.h"
#include "tools/ctl/process/waiting.h"
#include "tools/platform/system.h"

enum { DEFAULT_DURATION_S = 10 };

static bool check_overwrite(const struct request *request, const struct profile *profile)
{
    struct request_error error = {0};
    return output_is_harmless(request, profile, &error) || show_error(&error);
}

/* This runs before the sampling, so that the user does not wait for a report that cannot be saved.
 */
static bool check_output(const struct request *request, const struct target *target)
{
    const char *path = request->output_path;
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
    struct profile_process process = {.file = target->trace.name};
    struct profile_module program = {.path = target->trace.catalog.process.program.data};
    return check_overwrite(
        request, &(struct profile){&process, &program, .process_count = 1, .module_count = 1});
}

static void print_rate(const struct arguments *arguments, const struct sampler *sampler,
                       enum sampling_end end)
{
    static const char *const ENDINGS[] = {
        [SAMPLING_DONE] = "",
        [SAMPLING_INTERRUPTED] = ", until the interruption",
        [SAMPLING_GONE] = ", until the process ended",
        [SAMPLING_DORMANT] = ", until the process went dormant",
    };
    struct buffer line = {0};
    put_counted(&line, sampler->rounds, "sample", "samples");
    append(&line, " of ");
    put_counted(&line, sampler_thread_count(sampler), "thread", "threads");
    print_error("took %s in %s%s: %.1f a second, of %" PRIu32 " asked for", terminated(&line),
                number_duration(sampler->duration_ns).text, ENDINGS[end],
                (double)sampler->rounds * (double)NS_PER_S / (double)sampler->duration_ns,
                arguments->rate);
    buffer_deinit(&line);
}

static bool sample(struct arguments *arguments, struct sampler *sampler)
{
    const struct request *request = &arguments->request;
    enum sampling_end end = sampler_run(
        sampler, arguments->duration_ns ? arguments->duration_ns : DEFAULT_DURATION_S * NS_PER_S,
        arguments->rate);
    if (sampler->rounds == 0 && end == SAMPLING_DORMANT)
        return print_dormant(arguments, sampler->target);
    if (sampler->rounds == 0 && end == SAMPLING_GONE)
        return print_error("%s has ended", sampler->target->title);
    struct profile *profile =
        estimate_profile(sampler, request->format->needs_labels || request->view->needs_labels);
    if (!profile)
        return print_no_memory();
    /* The profile covers a stretch of time, so the place where a thread was last seen would only
     * mislead. */
    for (size_t i = 0; i < profile->thread_count; i++)
        profile->threads[i].last_path = PROFILE_NONE;
    bool written = check_overwrite(request, profile) &&
                   display_profile(arguments, request->view, profile, sampler->names);
    print_rate(arguments, sampler, end);
    profile_destroy(profile);
    return written;
}

static bool run(struct arguments *arguments, struct target *target)
{
    if (arguments->request.selection.running && !target->pid)
        return print_error("%s cannot be seen from here, so --running cannot tell which "
                           "threads run",
                           target->title);
    if (!check_output(&arguments->request, target))
        return false;
    system_catch_interruptions();
    struct names names;
    struct sampler sampler;
    names_init(&names, target);
    sampler_init(&sampler, &names);
    sampler.only_running = arguments->request.selection.running;
    bool written = sample(arguments, &sampler);
    sampler_deinit(&sampler);
    names_deinit(&names);
    return written;
}

static const struct view *const SAMPLE_VIEWS[] = {
    &VIEW_BY_FUNCTION, &VIEW_BY_PATH, &VIEW_BY_THREAD, &VIEW_BY_MODULE, &VIEW_BY_FILE,
    &VIEW_BY_LABEL,    NULL};

static const struct option OPTIONS[] = {
    {OPTION_FOR, .help = "how long (10s)"},
    {OPTION_RATE},
    {OPTION_OUTPUT},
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
    .help = "a profile of estimates, from periodic looks at the stacks",
    .options = OPTIONS,
    .output = OUTPUT_REPORT,
    .has_target = true,
    .run = run,
};
