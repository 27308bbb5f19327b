/* The table of --info: the facts about each trace, one to a line. */
#include <inttypes.h>

#include "core/base/array.h"
#include "core/base/path.h"
#include "core/format/values.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/output/tables/table_cells.h"
#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/hooking.h"
#include "tools/analysis/report/overhead.h"
#include "tools/analysis/report/selection/moment.h"
#include "tools/platform/clock.h"

enum { TITLE_COLUMNS = 11 };

struct subject {
    const struct profile *profile;
    const struct profile_process *process;
};

static void put_trace(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    append_format(out, "%s, %s", process->file, number_size(process->file_bytes).text);
    if (process->totals.calls)
        append_format(out, ", %.2f bytes a call",
                      (double)process->file_bytes / (double)process->totals.calls);
}

static void put_contents(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    if (process->sample_ns)
        append_format(out, "samples, each for about %s, so its times are estimates",
                      number_duration(process->sample_ns).text);
    else if (process->is_sampled)
        append(out, "samples, so its times are estimates");
    else if (process->is_summary)
        append(out, "a summary: totals and histograms, for all or the last part of the run");
    else if (process->first_event_ns)
        append_format(out, "a ring: the events from %s after the start",
                      number_duration(process->first_event_ns).text);
    else
        append(out, "events");
    if (process->excerpt_reason[0])
        append_format(out, "; a snapshot: %s", process->excerpt_reason);
}

static void put_records(struct buffer *out, struct subject subject)
{
    uint64_t records = subject.process->records;
    for (unsigned i = 0; i < RECORDS_KINDS; i++)
        if (records >> i & 1)
            append_format(out, "%s%s", records % (1u << i) ? ", " : "", RECORDS_NAMES[i]);
    if (records & RECORDS_VALUES && subject.process->has_timeline)
        append(out, " (arguments and results, which may be secrets)");
    if (!records)
        append(out, "calls alone");
}

static void put_program(struct buffer *out, struct subject subject)
{
    append(out, subject.process->program);
    for (size_t i = 1; i < subject.process->argument_count; i++)
        append_format(out, " %s", subject.process->arguments[i]);
}

static void put_process(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    if (process->pid)
        append_format(out, "%" PRIu64 ", child of %" PRIu64, process->pid, process->parent_pid);
    if (process->host[0])
        append_format(out, ", on %s", process->host);
    if (process->rank.exists)
        append_format(out, ", rank %" PRIu64, process->rank.number);
    if (process->rank.exists && process->rank.count)
        append_format(out, " of %" PRIu64, process->rank.count);
}

static void put_start(struct buffer *out, struct subject subject)
{
    uint64_t wall_ns = subject.process->start_wall_ns;
    struct local_time local;
    if (wall_ns && moment_to_local(wall_ns, &local))
        append_format(out, "%s %s.%06" PRIu64 " %c%02d%02d", local.date, local.time,
                      wall_ns % NS_PER_S / 1000, local.zone_sign, local.zone_hours,
                      local.zone_minutes);
}

static void put_duration(struct buffer *out, struct subject subject)
{
    if (subject.process->ticks_per_second > 0)
        append(out, number_duration(subject.process->duration_ns).text);
}

static void put_clock(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    append(out, process->clock == CLOCK_KIND_TSC ? "TSC" : "the OS clock");
    if (process->clock == CLOCK_KIND_TSC && process->ticks_per_second > 0)
        append_format(out, " at %.3f GHz", process->ticks_per_second / (double)NS_PER_S);
    if (process->clock_reason[0])
        append_format(out, " (%s)", process->clock_reason);
}

static void put_threads(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    uint64_t untraced = 0;
    for (uint32_t i = 0; i < process->thread_count; i++)
        if (subject.profile->threads[process->first_thread + i].untraced)
            untraced += count_threads(subject.profile, process->first_thread + i, 1);
    append(out, number_count(
                    count_threads(subject.profile, process->first_thread, process->thread_count))
                    .text);
    if (untraced)
        append_format(out, ", of which %s never ran instrumented code",
                      number_count(untraced).text);
}

static void put_events(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    append(out, number_count(process->events).text);
    if (process->recovered_events)
        append_format(out, ", of which %s came from the live file",
                      number_count(process->recovered_events).text);
}

static void put_calls(struct buffer *out, struct subject subject)
{
    const struct profile_totals *totals = &subject.process->totals;
    if (subject.process->is_sampled)
        return;
    append(out, profile_has_function(subject.profile, FUNCTION_SKIPPED) ? "at least " : "");
    append(out, number_count(totals->calls).text);
    if (totals->untimed_calls)
        append_format(out, ", of which %s untimed", number_count(totals->untimed_calls).text);
}

static void put_time(struct buffer *out, struct subject subject)
{
    const struct profile_totals *totals = &subject.process->totals;
    struct times times = times_of_totals(totals);
    if (subject.process->ticks_per_second <= 0)
        return;
    struct slowdown slowdown = profile_slowdown(subject.profile);
    append_format(out, "%s net, %s raw, %s of it waiting",
                  number_of_range(range_of_times(&times, &slowdown)).text,
                  number_duration(totals->raw_ns).text, number_duration(totals->waiting_ns).text);
    struct wait_parts parts = totals->waiting_parts;
    if (parts.blocked || parts.preempted)
        append_format(out, " (%s blocked, %s preempted)", number_duration(parts.blocked).text,
                      number_duration(parts.preempted).text);
}

static void put_hook_cost(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    double cost_ns = process->inner_cost_ns + process->outer_cost_ns;
    if (cost_ns <= 0)
        return;
    append_format(out, "%.1f +- %.1f ns a call, %.1f ns of it inside the call", cost_ns,
                  process->cost_uncertainty_ns, process->inner_cost_ns);
    if (process->totals.untimed_calls)
        append_format(out, "; %.1f ns untimed", process->untimed_cost_ns);
}

static void put_overhead(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    if (!process->hook_ns && !process->stall_ns)
        return;
    append_format(out, "%s in hooks and %s in pauses, ", number_duration(process->hook_ns).text,
                  number_duration(process->stall_ns).text);
    append_overhead_share(out, process, 1);
}

static void put_repairs(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    put_counted(out, process->repairs, "repair, ", "repairs, ");
    put_counted(out, process->stray_exits, "stray exit, ", "stray exits, ");
    put_counted(out, process->switches, "switch, ", "switches, ");
    put_counted(out, process->guesses, "guessed parent", "guessed parents");
}

static void put_ending(struct buffer *out, struct subject subject)
{
    static const char *const ENDINGS[] = {
        [ENDED_EXIT] = "exit",
        [ENDED_RUNNING] = "running: the process is still writing",
        [ENDED_ABRUPT] = "abrupt: by a signal, _exit or exec",
        [ENDED_UNKNOWN] = "unknown: the file was cut short",
    };
    const struct profile_process *process = subject.process;
    bool is_snapshot = process->ended == ENDED_RUNNING && process->excerpt_reason[0];
    append(out, is_snapshot ? "running: the process went on after this snapshot"
                            : ENDINGS[process->ended]);
}

static void put_missing(struct buffer *out, struct subject subject)
{
    const struct profile_process *process = subject.process;
    if (process->complete) {
        append(out, "nothing");
    } else if (process->lost_events) {
        append(out, process->lost_events_known ? "" : "at least ");
        put_counted(out, process->lost_events, "event", "events");
    } else {
        append(out, process->lost_events_known ? "some records" : "an unknown number of events");
    }
    if (process->dropped_events)
        append_format(out, "; TRACE_BACKLOG=drop left out %s",
                      number_count(process->dropped_events).text);
    if (process->gaps) {
        append(out, process->dropped_events ? " in " : "; ");
        put_counted(out, process->gaps, "gap", "gaps");
    }
}

/* A function here appends nothing if its fact is unknown. */
static const struct {
    const char *title;
    void (*put)(struct buffer *out, struct subject subject);
} FACTS[] = {
    {"trace", put_trace},         {"holds", put_contents},    {"records", put_records},
    {"program", put_program},     {"process", put_process},   {"started", put_start},
    {"duration", put_duration},   {"clock", put_clock},       {"threads", put_threads},
    {"events", put_events},       {"calls", put_calls},       {"time", put_time},
    {"hook cost", put_hook_cost}, {"overhead", put_overhead}, {"stacks", put_repairs},
    {"ended", put_ending},        {"missing", put_missing},
};

static void put_fact(struct output *output, const char *title, struct buffer *fact)
{
    table_emphasize(output, EMPHASIS_STRONG);
    append_format(&output->text, "%-*s", TITLE_COLUMNS, title);
    table_emphasize(output, EMPHASIS_NONE);
    escape_for_terminal(&output->text, fact->bytes ? terminated(fact) : "unknown");
    output_end_line(output);
    fact->bytes = 0;
}

static void put_hooking(struct report *report, size_t process, struct output *output,
                        struct buffer *fact)
{
    const struct profile *profile = report->profile;
    for (size_t i = 0; i < profile->module_count; i++) {
        const struct profile_module *module = &profile->modules[i];
        if (!hooking_is_of(module, process))
            continue;
        append_format(fact, "%s of ", number_count(module->hooked_functions).text);
        put_counted(fact, module->wanted_functions, "function", "functions");
        append_format(fact, " in %s", path_base_name(module->path));
        put_fact(output, "hooked", fact);
    }
    for (uint32_t i = 0; (i = hooking_next_refused(profile, process, i)) != PROFILE_NONE; i++) {
        hooking_append_refusal(fact, report->symbolizer, i);
        put_fact(output, "left alone", fact);
    }
}

void table_write_info(struct report *report, struct output *output)
{
    struct buffer fact = {0};
    for (size_t row = 0; row < report->row_count; row++) {
        struct subject subject = {report->profile,
                                  &report->profile->processes[report->rows[row].subject]};
        if (row)
            output_end_line(output);
        for (size_t i = 0; i < COUNT_OF(FACTS); i++) {
            FACTS[i].put(&fact, subject);
            put_fact(output, FACTS[i].title, &fact);
        }
        put_hooking(report, report->rows[row].subject, output, &fact);
    }
    if (report->cut_rows || report->overhead_warning)
        output_end_line(output);
    table_put_omissions(report, output, "");
    output_release(output, &fact);
}
