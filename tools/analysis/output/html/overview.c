#include "tools/analysis/output/html/overview.h"

#include "core/base/path.h"
#include "tools/analysis/merge/outside.h"
#include "tools/analysis/model/untimed_calls.h"
#include "tools/analysis/output/tables/table_cells.h"
#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/selection/function_filter.h"
#include "tools/analysis/views/neighbours.h"

enum { NAMED_PROCESSES = 20 };

static void put_process(struct page_data *data, const struct profile_process *process)
{
    data_open(data, NULL, "{");
    data_text(data, "program", path_base_name(process->program));
    data_text(data, "host", process->host);
    data_text(data, "trace", process->file);
    data_integer(data, "pid", process->pid);
    data_open(data, "arguments", "[");
    for (size_t i = 0; i < process->argument_count; i++)
        data_text(data, NULL, process->arguments[i]);
    data_close(data, "]}");
}

static void put_option(struct page_data *data, const char *option, const char *value)
{
    data_open(data, NULL, "[");
    data_text(data, NULL, option);
    data_text(data, NULL, value);
    data_close(data, "]");
}

static void put_patterns(struct page_data *data, const char *option,
                         const struct pattern_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct buffer text = {0};
        buffer_put(&text, pattern_list_at(list, i).text.data, pattern_list_at(list, i).text.bytes);
        put_option(data, option, terminated(&text));
        data->json.failed |= text.failed;
        buffer_deinit(&text);
    }
}

/* Writes the options that left events or functions out, apart from the window. */
static void put_narrowing(struct page_data *data, const struct selection *selection)
{
    data_open(data, "narrowing", "[");
    for (size_t i = 0; selection->events && i < selection->events->thread_count; i++)
        put_option(data, "--thread", selection->events->threads[i]);
    for (size_t i = 0; selection->events && i < selection->events->label_count; i++)
        put_option(data, "--label", selection->events->labels[i]);
    if (selection->filter) {
        put_patterns(data, "--focus", &selection->filter->focus);
        put_patterns(data, "--include", &selection->filter->include);
        put_patterns(data, "--exclude", &selection->filter->exclude);
    }
    data_close(data, "]");
    data_flag(data, "hasWindow",
              selection->events && (selection->events->from.kind || selection->events->to.kind));
}

/* Writes what the page needs to give a row its marks, and to explain them. */
static void put_marks(struct page_data *data)
{
    const struct report *report = data->report;
    data_real(data, "tinyNs", (double)profile_tiny_ns(report->profile));
    data_real(data, "lifetime", (double)profile_lifetime_of_threads_ns(report->profile));
    data_integer(data, "sampleNs", report->profile->sample_ns);
    data_integer(data, "doubtNs", report->profile->doubt_ns);
    data_integer(data, "tracedThreads", report->slowdown.threads);
    data_open(data, "allProcesses", "{");
    data_integer(data, "raw", report->slowdown.all.raw_ns);
    data_integer(data, "net", report->slowdown.all.net_ns);
    data_integer(data, "waiting", report->slowdown.all.waiting_ns);
    data_integer(data, "below", report->slowdown.all.margins.below_ns);
    data_close(data, "}");
    data_open(data, "untimed", "[");
    data_real(data, NULL, (double)report->untimed.ns);
    data_real(data, NULL, (double)report->untimed.running_ns);
    data_close(data, "]");
    data_open(data, "legends", "[");
    for (unsigned mark = 1; mark <= MARK_LAST; mark <<= 1)
        data_text(data, NULL, mark_legend(report, mark));
    data_close(data, "]");
}

static bool has_time_outside(const struct profile *profile)
{
    uint64_t raw_ns = 0;
    for (size_t i = 0; i < profile->thread_count; i++)
        raw_ns += profile->threads[i].outside.raw_ns;
    return raw_ns >= LEAST_OUTSIDE_NS;
}

void put_overview(struct page_data *data)
{
    const struct report *report = data->report;
    const struct profile *profile = report->profile;
    data_open(data, "overview", "{");
    data_text(data, "version", TRACE_VERSION);
    data_open(data, "processes", "[");
    bool has_summary = false;
    for (size_t i = 0; i < profile->process_count; i++) {
        if (i < NAMED_PROCESSES)
            put_process(data, &profile->processes[i]);
        has_summary |= profile->processes[i].is_summary;
    }
    data_close(data, "]");

    data_integer(data, "processCount", profile->process_count);
    data_integer(data, "threadCount", count_threads(profile, 0, profile->thread_count));
    data_integer(data, "pathCount", profile->path_count);
    data_integer(data, "startMs", profile_start_wall_ns(profile) / 1000000);
    data_integer(data, "from", profile->window_from_ns);
    data_integer(data, "to", profile->window_to_ns);
    data_text(data, "ended", ending_name(profile->ended));
    data_flag(data, "complete", profile->complete);
    data_flag(data, "hasClock", report->has_clock);
    data_flag(data, "hasSummary", has_summary);
    data_flag(data, "isSampled", profile->is_sampled);
    data_flag(data, "raw", report->selection.raw);
    data_flag(data, "running", report->selection.running);
    data_flag(data, "hasFolded", any_path_folded(profile));
    data_flag(data, "omitsSource", report->selection.omits_source);
    data_flag(data, "hasValues", data->has_values);
    data_text(data, "outside", has_time_outside(profile) ? OUTSIDE_NAME : NULL);
    data_text(data, "noCaller", no_caller_name(report));
    put_narrowing(data, &report->selection);
    put_marks(data);

    data_open(data, "warnings", "[");
    for (size_t i = 0; report_warning(report, i); i++)
        data_text(data, NULL, report_warning(report, i));
    data_close(data, "]}");
}
