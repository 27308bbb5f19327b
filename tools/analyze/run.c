#include "tools/analyze/run.h"

#include <unistd.h>

#include "tools/analysis/request/comparison_job.h"
#include "tools/analyze/arguments.h"
#include "tools/analyze/options.h"
#include "tools/console/show.h"
#include "tools/console/terminal.h"
#include "tools/platform/clock.h"

static void show_progress(void *progress, enum progress_stage stage, uint64_t done, uint64_t total)
{
    if (stage == PROGRESS_PAUSED)
        progress_erase(progress);
    else if (stage == PROGRESS_WRITING)
        progress_update_share(progress, now_ns(), "Writing", done, total);
    else if (stage != PROGRESS_PRINTING)
        progress_update(progress, now_ns(), stage == PROGRESS_LOADING ? "Reading" : "Rereading",
                        done, total);
}

/* For a report that goes to stdout. */
static void show_progress_among_rows(void *progress, enum progress_stage stage, uint64_t done,
                                     uint64_t total)
{
    if (stage == PROGRESS_PRINTING)
        progress_make_way(progress, now_ns(), STDOUT_FILENO);
    else
        show_progress(progress, stage, done, total);
}

static enum exit_status check_strictly(const struct arguments *arguments,
                                       const struct profile *profile)
{
    if (!arguments->strict || profile->complete)
        return STATUS_REPORTED;
    print_error("data is missing, which --strict does not allow");
    return STATUS_CHECK_FAILED;
}

static enum exit_status analyze(struct arguments *arguments, struct progress *progress)
{
    struct request *request = &arguments->request;
    struct analysis analysis;
    struct request_error error = {0};
    bool is_loaded = analysis_init(&analysis, request, request->files, request->file_count, &error);
    progress_erase(progress);
    enum exit_status status = STATUS_NO_REPORT;
    if (!is_loaded)
        show_error(&error);
    else if (show_view(request, request->view, &analysis.symbolizer))
        status = check_strictly(arguments, analysis.profile);
    analysis_deinit(&analysis);
    return status;
}

/* The failures are printed last, because the reader of a log looks at its end first. */
static void print_findings(const struct gate *gate)
{
    struct buffer text = {0};
    for (size_t i = 0; i < gate->finding_count; i++) {
        const struct finding *finding =
            &gate->findings[(i + gate->failure_count) % gate->finding_count];
        text.bytes = 0;
        finding_describe(&text, finding);
        terminated(&text);
        if (text.failed)
            print_no_memory();
        else if (finding->kind == FINDING_NOTE)
            print_warning(terminated(&text));
        else
            print_error("%s", terminated(&text));
    }
    buffer_deinit(&text);
}

static enum exit_status show_comparison(const struct arguments *arguments,
                                        struct comparison_job *job)
{
    const struct request *request = &arguments->request;
    struct report report;
    bool is_made = comparison_job_report(job, &report, selection_to_show(request));
    if (!show_report(request, comparison_job_format(job), &report, is_made))
        return STATUS_NO_REPORT;
    if (request->rule_count) {
        print_findings(&job->gate);
        if (job->gate.result != GATE_PASSED)
            return job->gate.result == GATE_FAILED ? STATUS_CHECK_FAILED : STATUS_NO_REPORT;
    }
    return check_strictly(arguments, job->inputs.analysis.profile);
}

static enum exit_status compare(struct arguments *arguments, struct progress *progress)
{
    struct comparison_job job;
    struct request_error error = {0};
    bool is_compared = comparison_job_init(&job, &arguments->request, &error);
    progress_erase(progress);
    enum exit_status status = STATUS_NO_REPORT;
    if (is_compared)
        status = show_comparison(arguments, &job);
    else
        show_error(&error);
    comparison_job_deinit(&job);
    return status;
}

static enum exit_status run(struct arguments *arguments, struct progress *progress)
{
    if (arguments->help || arguments->version) {
        if (arguments->help)
            print_help();
        else
            puts(PROGRAM_NAME " " TRACE_VERSION);
        return flush_standard_output() ? STATUS_REPORTED : STATUS_NO_REPORT;
    }
    struct request *request = &arguments->request;
    request->progress = (struct profile_progress){
        request->output_path ? show_progress : show_progress_among_rows, progress};
    bool compares = request->baseline_count || request->rule_count;
    enum exit_status status = (compares ? compare : analyze)(arguments, progress);
    return messages_lacked_memory() ? STATUS_NO_REPORT : status;
}

enum exit_status run_trace_analyze(int argc, char **argv)
{
    struct arguments arguments;
    struct progress progress;
    progress_init(&progress, STDERR_FILENO, now_ns());
    enum exit_status status =
        arguments_init(&arguments, argc, argv) ? run(&arguments, &progress) : STATUS_NO_REPORT;
    arguments_deinit(&arguments);
    return status;
}
