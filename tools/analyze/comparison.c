#include "tools/analyze/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "tools/analysis/compare/diff_table.h"
#include "tools/analysis/compare/gate.h"
#include "tools/analyze/comparison_inputs.h"
#include "tools/analyze/messages.h"

struct session {
    struct request *request;
    struct rule *rules;
    struct inputs inputs;
    struct comparison functions, paths;
    struct gate gate;
};

static bool parse_rules(struct session *session)
{
    struct request *request = session->request;
    session->rules = calloc(request->rule_count + 1, sizeof *session->rules);
    if (!session->rules)
        return print_no_memory();
    bool ok = true;
    for (size_t i = 0; i < request->rule_count; i++) {
        struct rule *rule = &session->rules[i];
        struct buffer error = {0};
        if (!rule_init(rule, request->rules[i], &error))
            ok = print_error("--fail-if '%s': %s", rule->text, terminated(&error));
        else if (rule->kind != LIMIT_ABSOLUTE && !request->baseline_count)
            ok = print_error("--fail-if '%s' limits growth, so it needs --diff BASE", rule->text);
        request->needs_durations |= rule->metric >= METRIC_MIN;
        buffer_deinit(&error);
    }
    return ok;
}

static bool check_request(const struct request *request)
{
    if (!request->baseline_count)
        return true;
    if (request->view != &VIEW_BY_FUNCTION && request->view != &VIEW_BY_PATH)
        return print_error("--diff compares --by-function or --by-path, not --%s",
                           request->view->name);
    return !request->format->is_export || request->format == &FORMAT_HTML ||
           print_error("--format %s cannot show a diff; choose table, markdown, json, csv or html",
                       request->format->name);
}

/* An export has paths whatever the user asked for, and rules must not depend on the format. */
static bool asks_for_paths(const struct request *request)
{
    return request->view_given && request->view == &VIEW_BY_PATH;
}

static bool check_baseline(const struct session *session, bool *has_paths)
{
    const struct runs *runs = &session->inputs.runs;
    const char *name = runs->base_count ? session->request->baselines[0] : NULL;
    for (const struct run *run = runs->all; run < runs->all + runs->base_count; run++) {
        *has_paths &= run->has_paths;
        if (asks_for_paths(session->request) && !run->has_paths)
            return print_error("%s is a report by function, and has no paths; save the baseline "
                               "with --by-path",
                               name);
        if (!asks_for_paths(session->request) && run->by_function.is_cut &&
            !run->by_function.list.bytes && run->has_paths)
            return print_error("%s lacks some paths, so they do not add up to functions; compare "
                               "--by-path, or save it without --top, --depth and --min-time",
                               name);
    }
    return true;
}

static bool make_comparisons(struct session *session, bool with_paths)
{
    const struct request *request = session->request;
    const struct runs *runs = &session->inputs.runs;
    if (!check_baseline(session, &with_paths))
        return false;
    if (!comparison_init(&session->functions, runs, false, request->selection) ||
        (with_paths && !comparison_init(&session->paths, runs, true, request->selection)) ||
        !gate_init(&session->gate, asks_for_paths(request) ? &session->paths : &session->functions,
                   session->rules, request->rule_count))
        return print_no_memory();
    session->paths.functions = &session->functions;
    session->paths.gate = session->functions.gate = request->rule_count ? &session->gate : NULL;
    session->paths.base_name = session->functions.base_name =
        request->baseline_count ? request->baselines[0] : NULL;
    return true;
}

static bool warn_of_missing_times(struct session *session, const struct report *report)
{
    const struct comparison *comparison = report->comparison;
    enum metric metric = diff_leading_time(report);
    bool has_raw = false;
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct comparison_row *row = &comparison->rows[i];
        if (row->presence != PRESENCE_BOTH && row->presence != PRESENCE_VANISHED)
            continue;
        if (!isnan(comparison_value(comparison, row, metric, SIDE_BASE, report->selection.raw)))
            return true;
        has_raw |= !isnan(comparison_value(comparison, row, metric, SIDE_BASE, true));
    }
    if (diff_status_counts(report)[STATUS_OF_APPEARED] == comparison->row_count)
        return true;
    return profile_warn(session->inputs.analysis.profile, "%s gives no %s time%s",
                        comparison->base_name, METRIC_NAMES[metric],
                        has_raw ? " that is net; --raw compares raw times" : " to compare with");
}

static bool show(struct session *session)
{
    struct request request = *session->request;
    struct symbolizer *symbolizer = &session->inputs.analysis.symbolizer;
    const struct comparison *comparison =
        session->paths.rows ? &session->paths : &session->functions;
    struct view view;
    struct report report;
    bool made;
    if (request.baseline_count && !request.format->is_export) {
        made = diff_report_init(&report, &view, comparison, selection_to_show(&request), symbolizer,
                                request.format->for_people) &&
               warn_of_missing_times(session, &report);
        request.format = request.format == &FORMAT_TABLE ? &FORMAT_DIFF_TABLE : request.format;
    } else {
        made = report_init(&report, request.view, selection_to_show(&request), symbolizer);
        report.comparison =
            request.baseline_count || request.format == &FORMAT_MARKDOWN ? comparison : NULL;
    }
    return deliver_report(&request, &report, made);
}

/* The failures come last, where the reader of a log looks first. */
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

static enum exit_status carry_out(struct session *session)
{
    struct request *request = session->request;
    bool with_paths =
        asks_for_paths(request) || (request->baseline_count && request->format->is_export);
    if (!parse_rules(session) || !check_request(request) ||
        !inputs_init(&session->inputs, request, with_paths) ||
        !make_comparisons(session, with_paths) || !show(session))
        return STATUS_NO_REPORT;
    if (request->rule_count) {
        print_findings(&session->gate);
        if (session->gate.result != GATE_PASSED)
            return session->gate.result == GATE_FAILED ? STATUS_CHECK_FAILED : STATUS_NO_REPORT;
    }
    return check_strictly(request, session->inputs.analysis.profile);
}

enum exit_status compare(struct request *request)
{
    struct session session = {.request = request};
    enum exit_status status = carry_out(&session);
    gate_deinit(&session.gate);
    comparison_deinit(&session.paths);
    comparison_deinit(&session.functions);
    inputs_deinit(&session.inputs);
    for (size_t i = 0; session.rules && i < request->rule_count; i++)
        rule_deinit(&session.rules[i]);
    free(session.rules);
    return messages_lacked_memory() ? STATUS_NO_REPORT : status;
}
