/* trace-ctl sample: a profile from periodic looks at the stacks. */
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/analyze/destination.h"
#include "tools/analyze/messages.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/measure/estimate.h"
#include "tools/ctl/process/waiting.h"
#include "tools/platform/system.h"

enum { DEFAULT_DURATION_S = 10 };

/* Before the sampling, so that its time is not wasted. */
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
    return destination_check(
        request, &(struct profile){&process, &program, .process_count = 1, .module_count = 1});
}

static void print_rate(const struct call *call, const struct sampler *sampler,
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
                call->rate);
    buffer_deinit(&line);
}

static bool sample(struct call *call, struct sampler *sampler)
{
    const struct request *request = &call->report;
    enum sampling_end end = sampler_run(
        sampler, call->duration_ns ? call->duration_ns : DEFAULT_DURATION_S * NS_PER_S, call->rate);
    if (sampler->rounds == 0 && end == SAMPLING_DORMANT)
        return print_dormant(call, sampler->target);
    if (sampler->rounds == 0 && end == SAMPLING_GONE)
        return print_error("%s has ended", sampler->target->title);
    struct profile *profile =
        estimate_profile(sampler, request->format->needs_labels || request->view->needs_labels);
    if (!profile)
        return print_no_memory();
    /* Where a thread was last seen says nothing about a stretch of time. */
    for (size_t i = 0; i < profile->thread_count; i++)
        profile->threads[i].last_path = PROFILE_NONE;
    bool written = destination_check(request, profile) &&
                   display_profile(call, request->view, profile, sampler->names);
    print_rate(call, sampler, end);
    profile_destroy(profile);
    return written;
}

static bool run(struct call *call, struct target *target)
{
    if (call->report.selection.running && !target->pid)
        return print_error("%s cannot be seen from here, so --running cannot tell which "
                           "threads run",
                           target->title);
    if (!check_output(&call->report, target))
        return false;
    system_catch_interruptions();
    struct names names;
    struct sampler sampler;
    names_init(&names, target);
    sampler_init(&sampler, &names);
    sampler.only_running = call->report.selection.running;
    bool written = sample(call, &sampler);
    sampler_deinit(&sampler);
    names_deinit(&names);
    return written;
}

const struct command COMMAND_SAMPLE = {
    .name = "sample",
    .help = "a profile of estimates, from periodic looks at the stacks",
    .options = "for rate output running by-function by-path by-thread by-module by-file by-label "
               "include exclude sort top depth min-time full-names symbols format ",
    .has_target = true,
    .run = run,
};
