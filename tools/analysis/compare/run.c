#include "tools/analysis/compare/run.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/array.h"
#include "core/format/chunk.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/ranges.h"
#include "tools/analysis/report/rounds.h"
#include "tools/analysis/report/values/usage.h"
#include "tools/analysis/views/views.h"

bool run_init(struct run *run)
{
    *run = (struct run){.arena = arena_create(), .repetitions = 1};
    return run->arena != NULL;
}

void run_deinit(struct run *run)
{
    arena_destroy(run->arena);
    buffer_deinit(&run->functions);
    buffer_deinit(&run->by_function.list);
    buffer_deinit(&run->by_path.list);
    *run = (struct run){0};
}

uint32_t run_add_function(struct run *run, struct run_function function)
{
    const char **texts[] = {&function.name, &function.signature, &function.label,  &function.module,
                            &function.unit, &function.file,      &function.symbol, &function.kind};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = arena_copy(run->arena, span_of_text(*texts[i]));
    uint32_t index = (uint32_t)(run->functions.bytes / sizeof function);
    buffer_put(&run->functions, &function, sizeof function);
    return index;
}

bool run_has_failed(const struct run *run)
{
    return arena_has_failed(run->arena) || run->functions.failed || run->by_function.list.failed ||
           run->by_path.list.failed;
}

void figures_add(struct figures *sum, const struct figures *more, bool nested)
{
    for (enum figure i = 0; i < FIGURE_COUNT; i++) {
        double a = sum->of[i], b = more->of[i];
        if (isnan(a + b))
            sum->of[i] = NAN;
        else if (i == FIGURE_MIN)
            sum->of[i] = fmin(a, b);
        else if (i > FIGURE_MIN || (nested && i >= FIGURE_INCLUSIVE))
            sum->of[i] = fmax(a, b);
        else
            sum->of[i] = a + b;
    }
}

static void put_times(double *figures, const struct report *report, const struct row *row,
                      enum which_time which)
{
    const struct times *times = row_times(row, which);
    struct figure_range range = row_range(report, row, which);
    figures[0] = (double)times->raw_ns;
    figures[1] = (double)times->net_ns;
    figures[2] = (double)times->waiting_ns;
    figures[3] = (double)row_uncertainty_ns(report, row, which);
    figures[4] = (double)range.low_ns;
    figures[5] = (double)range.high_ns;
}

static struct figures figures_of(const struct report *report, const struct row *row)
{
    struct figures figures = {{
        [FIGURE_CALLS] = row->sampled || report->profile->is_sampled ? NAN : (double)row->calls,
        [FIGURE_UNTIMED_CALLS] = (double)row->untimed_calls,
        [FIGURE_LOWER_BOUND] = row->lower_bound,
    }};
    for (enum figure i = FIGURE_EXCLUSIVE; i < FIGURE_COUNT; i++)
        figures.of[i] = NAN;
    const struct profile_usage *usage = row_allocations(report, row);
    if (usage) {
        figures.of[FIGURE_ALLOCATIONS] = (double)usage->count;
        figures.of[FIGURE_BYTES] = (double)usage->bytes;
    }
    if (!report->has_clock)
        return figures;
    put_times(&figures.of[FIGURE_EXCLUSIVE], report, row, TIME_EXCLUSIVE);
    put_times(&figures.of[FIGURE_INCLUSIVE], report, row, TIME_INCLUSIVE);
    for (size_t i = 0; row->durations && i < PERCENTILE_COUNT; i++)
        figures.of[FIGURE_MIN + i] = (double)row_percentile_ns(row, i);
    return figures;
}

static uint32_t take_function(struct run *run, struct report *report, const struct row *row)
{
    uint32_t function = row->function;
    const struct function_info *entry = symbolizer_locate(report->symbolizer, function);
    uint32_t module = report->profile->functions[function].module;
    return run_add_function(
        run, (struct run_function){
                 .name = entry->name,
                 .signature = symbolizer_signature(report->symbolizer, function),
                 .label = display_name(&report->display_names, function),
                 .module = module == PROFILE_NONE ? NULL : report->profile->modules[module].path,
                 .unit = entry->unit,
                 .symbol = entry->symbol,
                 .kind = KIND_FIELDS[0].get(report, row, KIND_FIELDS[0].argument).text,
                 .file = entry->file,
                 .line = entry->line,
                 .in_profile = function,
             });
}

/* For each function of the profile, `taken` has its index in the run plus 1, or 0 if the run does
 * not have it yet. */
static bool take_view(struct run *run, const struct view *view, struct symbolizer *symbolizer,
                      struct selection selection, uint32_t *taken)
{
    bool by_path = view == &VIEW_BY_PATH;
    struct run_rows *rows = by_path ? &run->by_path : &run->by_function;
    struct report report;
    bool made = report_init(&report, view, selection, symbolizer);
    for (size_t i = 0; made && i < report.row_count; i++) {
        const struct row *row = ROW_AT(&report, i);
        if (!taken[row->function])
            taken[row->function] = 1 + take_function(run, &report, row);
        struct run_row taken_row = {taken[row->function] - 1, row->parent,
                                    by_path ? row->subject : PROFILE_NONE,
                                    figures_of(&report, row)};
        if (symbolizer->profile->functions[row->function].flags & FUNCTION_OVERFLOW)
            rows->is_cut = by_path;
        buffer_put(&rows->list, &taken_row, sizeof taken_row);
    }
    run->hook_cost_ns = report.timed_call_cost_ns;
    report_deinit(&report);
    return made;
}

/* Returns why a process does not cover its whole run, or NULL. A crash loses no event, but the
 * calls that it prevented would look like an improvement. It is no crash if a child ends by _exit,
 * or if a process calls exec and goes on in another trace. */
static const char *shortfall_of(const struct profile *profile, const struct round_member *all,
                                size_t index)
{
    const struct profile_process *process = &profile->processes[index];
    if (process->ended == ENDED_RUNNING && !process->is_sampled)
        return "is of a program that was still running";
    if (!process->complete)
        return "lacks events";
    if (process->first_event_ns)
        return "holds only the end of a run";
    if (process->ended != ENDED_ABRUPT || !all[index].is_first)
        return NULL;
    for (size_t i = 0; i < profile->process_count; i++)
        if (all[i].run_id == process->run_id && all[i].pid == process->pid &&
            all[i].rank == process->rank.number && profile->processes[i].ended == ENDED_EXIT)
            return NULL;
    return "is of a program that did not reach exit";
}

static bool take_processes(struct run *run, const struct profile *profile)
{
    struct rounds rounds;
    struct round_member *all = list_round_members(profile, &rounds);
    if (!all)
        return false;
    run->repetitions = rounds.count;
    for (size_t i = 0; i < profile->process_count; i++)
        for (size_t at = 1; all[i].is_first && at < profile->processes[i].argument_count; at++)
            run->arguments += at * chunk_hash(span_of_text(profile->processes[i].arguments[at]));
    struct buffer text = {0};
    for (size_t i = 0; i < profile->process_count && !text.bytes; i++) {
        const char *shortfall = shortfall_of(profile, all, i);
        if (shortfall)
            append_format(&text, "%s %s", profile->processes[i].file, shortfall);
    }
    if (!text.bytes && !profile->complete)
        append_format(&text, "a trace beside %s cannot be read", profile->processes[0].file);
    if (text.bytes)
        run->incomplete = arena_copy(run->arena, buffer_span(&text));
    bool taken = !text.failed;
    buffer_deinit(&text);
    free(all);
    return taken;
}

bool run_take_profile(struct run *run, struct symbolizer *symbolizer, struct selection selection,
                      bool with_paths)
{
    struct selection all = {.full_names = selection.full_names,
                            .percentiles = selection.percentiles};
    uint32_t *taken = calloc(symbolizer->profile->function_count + 1, sizeof *taken);
    run->has_paths = with_paths;
    bool ok = taken && take_view(run, &VIEW_BY_FUNCTION, symbolizer, all, taken) &&
              (!with_paths || take_view(run, &VIEW_BY_PATH, symbolizer, all, taken)) &&
              take_processes(run, symbolizer->profile);
    free(taken);
    return ok && !symbolizer->failed && !run_has_failed(run);
}
