#include "tools/analysis/output/html/overview.h"

#include "core/base/path.h"
#include "tools/analysis/report/execution.h"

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
    data_integer(data, "elapsed", profile->window_to_ns - profile->window_from_ns);
    data_text(data, "ended", ending_name(profile->ended));
    data_flag(data, "complete", profile->complete);
    data_flag(data, "hasClock", report->has_clock);
    data_flag(data, "hasSummary", has_summary);
    data_flag(data, "isSampled", profile->is_sampled);
    data_flag(data, "raw", report->selection.raw);
    data_flag(data, "running", report->selection.running);

    data_open(data, "warnings", "[");
    for (size_t i = 0; report_warning(report, i); i++)
        data_text(data, NULL, report_warning(report, i));
    data_close(data, "]}");
}
