#include "tools/analysis/request/comparison_job.h"

#include <stdlib.h>

#include "tools/analysis/compare/diff/diff_table.h"
#include "tools/analysis/views/views.h"

static bool parse_rules(struct comparison_job *job, struct request_error *error)
{
    struct request *request = job->request;
    job->rules = calloc(request->rule_count + 1, sizeof *job->rules);
    if (!job->rules)
        return request_fail_for_memory(error);
    bool ok = true;
    for (size_t i = 0; i < request->rule_count; i++) {
        struct rule *rule = &job->rules[i];
        struct buffer reason = {0};
        if (!rule_init(rule, request->rules[i], &reason))
            ok = request_fail(error, "--fail-if '%s': %s", rule->text, terminated(&reason));
        else if (rule->kind != LIMIT_ABSOLUTE && !request->baseline_count)
            ok = request_fail(error, "--fail-if '%s' limits growth, so it needs --diff BASE",
                              rule->text);
        request->needs_durations |= rule->metric >= METRIC_MIN;
        request->needs_usage |= rule->metric == METRIC_ALLOCATIONS || rule->metric == METRIC_BYTES;
        buffer_deinit(&reason);
    }
    return ok;
}

static bool check_request(const struct request *request, struct request_error *error)
{
    if (!request->baseline_count)
        return true;
    if (request->view != &VIEW_BY_FUNCTION && request->view != &VIEW_BY_PATH)
        return request_fail(error, "--diff compares --by-function or --by-path, not --%s",
                            request->view->name);
    return !request->format->is_export || request->format == &FORMAT_HTML ||
           request_fail(error,
                        "--format %s cannot show a diff; choose table, markdown, json, csv or html",
                        request->format->name);
}

/* Whether the user gave --by-path. An export uses that view in any case, but the meaning of a rule
 * must not depend on the format. */
static bool asks_for_paths(const struct request *request)
{
    return request->view_given && request->view == &VIEW_BY_PATH;
}

static bool check_baseline(const struct comparison_job *job, bool *has_paths,
                           struct request_error *error)
{
    const struct runs *runs = &job->inputs.runs;
    const char *name = runs->base_count ? job->request->baselines[0] : NULL;
    for (const struct run *run = runs->all; run < runs->all + runs->base_count; run++) {
        *has_paths &= run->has_paths;
        if (asks_for_paths(job->request) && !run->has_paths)
            return request_fail(error,
                                "%s is a report by function, and has no paths; save the baseline "
                                "with --by-path",
                                name);
        if (!asks_for_paths(job->request) && run->by_function.is_cut &&
            !run->by_function.list.bytes && run->has_paths)
            return request_fail(error,
                                "%s lacks some paths, so they do not add up to functions; compare "
                                "--by-path, or save it without --top, --depth and --min-time",
                                name);
    }
    return true;
}

static bool make_comparisons(struct comparison_job *job, bool with_paths,
                             struct request_error *error)
{
    const struct request *request = job->request;
    const struct runs *runs = &job->inputs.runs;
    if (!check_baseline(job, &with_paths, error))
        return false;
    if (!comparison_init(&job->functions, runs, false, request->selection) ||
        (with_paths && !comparison_init(&job->paths, runs, true, request->selection)) ||
        !gate_init(&job->gate, asks_for_paths(request) ? &job->paths : &job->functions, job->rules,
                   request->rule_count))
        return request_fail_for_memory(error);
    job->paths.functions = &job->functions;
    job->paths.gate = job->functions.gate = request->rule_count ? &job->gate : NULL;
    job->paths.base_name = job->functions.base_name =
        request->baseline_count ? request->baselines[0] : NULL;
    return true;
}

bool comparison_job_init(struct comparison_job *job, struct request *request,
                         struct request_error *error)
{
    *job = (struct comparison_job){.request = request};
    bool with_paths =
        asks_for_paths(request) || (request->baseline_count && request->format->is_export);
    return parse_rules(job, error) && check_request(request, error) &&
           comparison_inputs_init(&job->inputs, request, with_paths, error) &&
           make_comparisons(job, with_paths, error);
}

void comparison_job_deinit(struct comparison_job *job)
{
    gate_deinit(&job->gate);
    comparison_deinit(&job->paths);
    comparison_deinit(&job->functions);
    comparison_inputs_deinit(&job->inputs);
    for (size_t i = 0; job->rules && i < job->request->rule_count; i++)
        rule_deinit(&job->rules[i]);
    free(job->rules);
}

bool comparison_job_report(struct comparison_job *job, struct report *report,
                           struct selection selection)
{
    const struct request *request = job->request;
    struct symbolizer *symbolizer = &job->inputs.analysis.symbolizer;
    const struct comparison *comparison = job->paths.rows ? &job->paths : &job->functions;
    if (request->baseline_count && !request->format->is_export)
        return diff_report_init(report, &job->diff_view, comparison, selection, symbolizer,
                                request->format->for_people);
    bool is_made = report_init(report, request->view, selection, symbolizer);
    if (request->baseline_count || request->format == &FORMAT_MARKDOWN)
        report->comparison = comparison;
    return is_made;
}

const struct format *comparison_job_format(const struct comparison_job *job)
{
    const struct format *format = job->request->format;
    if (format == &FORMAT_MARKDOWN)
        return &FORMAT_DIFF_MARKDOWN;
    return format == &FORMAT_TABLE && job->request->baseline_count ? &FORMAT_DIFF_TABLE : format;
}
