#include "tools/analysis/replay/trace_load.h"

#include <stdlib.h>

#include "tools/analysis/model/failure.h"
#include "tools/analysis/model/usage.h"
#include "tools/analysis/replay/ending.h"
#include "tools/analysis/replay/indexer.h"

bool trace_load_is_for_cursor(const struct trace_load *load)
{
    const struct profile_options *options = load->plan->options;
    return options->for_cursor ||
           (options->for_usage && load->trace->file.catalog.process.records & RECORDS_USAGE);
}

bool trace_load_fail(const struct trace_load *load, const struct path_index *merged,
                     struct profile_error *error)
{
    const struct path_index *own = &load->tally.sums.index;
    const char *name = load->trace->file.name;
    if (!own->is_full && !(merged && merged->is_full))
        return profile_fail_for_memory(error, name);
    return profile_fail(error, PROFILE_TOO_MANY_PATHS,
                        "%s: more than %u different call paths%s; choose fewer events with "
                        "--from, --to or --thread, or record with TRACE_MODE=summary or "
                        "TRACE_EXCLUDE",
                        name, (unsigned)own->max_paths,
                        own->is_full || !load->place ? "" : ", with those of the traces before it");
}

/* Indexes the trace if the options need that, for which a pipe must be copied to a file. Durations
 * alone are no reason to copy a pipe, since they can do with the clock's rate as far as it is
 * known. */
static bool prepare(struct trace_load *load)
{
    struct trace_file *file = &load->trace->file;
    const struct load_plan *plan = load->plan;
    file->had_writer =
        S_ISREG(file->status.st_mode) && trace_file_has_writer(file->scanner.descriptor);
    file->wants_only_events = selector_has_window(&plan->selector);
    file->catalog.keeps_readings = file->wants_only_events;
    file->totals.keeps_durations = plan->options->durations;
    if (!trace_load_is_for_cursor(load) && !selector_cuts(&plan->selector) &&
        !(plan->options->durations && file->scanner.is_seekable))
        return true;
    return trace_file_make_seekable(file, &load->error) &&
           (indexer_run(load->trace) || profile_fail_for_memory(&load->error, file->name));
}

/* Digests serve a timeline only if its steps and its calls follow from this one trace. */
static bool keep_digests(const struct load_plan *plan, struct chunk_stream *chunks)
{
    struct loaded_trace *trace = chunks->trace;
    const struct trace_file *file = &trace->file;
    struct timing timing = catalog_timing(&file->catalog);
    if (!plan->options->for_timeline || !chunks->timer || !trace->is_indexed ||
        !plan->has_one_input || selector_cuts(&plan->selector) || file->totals.exist ||
        file->catalog.process.sample_ns || !timing.span_ticks || !timing.span_ns)
        return true;
    chunks->kept = trace->digests =
        kept_digests_create(&file->catalog, trace->ending.end_ticks, chunks->timer);
    chunks->steps = chunks->kept ? &chunks->kept->steps : NULL;
    return chunks->kept != NULL;
}

static bool is_long(const struct loaded_trace *trace)
{
    enum { QUICKLY_REPLAYED_EVENTS = 1000000 };
    return trace->file.events_written > QUICKLY_REPLAYED_EVENTS;
}

static bool start(struct trace_load *load)
{
    struct loaded_trace *trace = load->trace;
    const struct profile_options *options = load->plan->options;
    if (!loaded_trace_resume(trace, &load->error) ||
        !selector_apply(&load->plan->selector, trace, &load->error))
        return false;
    load->timer.folds_all = options->durations_by_function;
    load->filter = trace->filter;
    load->lacks_paths = options->only_for_steps && is_long(trace);
    if (load->lacks_paths) {
        load->filter.thread_bits = 0;
        trace->filter.is_from_selection = false;
    }
    load->chunks = (struct chunk_stream){trace, &load->filter,
                                         .timer = options->durations ? &load->timer : NULL};
    if (!tally_init(&load->tally) || !keep_digests(load->plan, &load->chunks))
        return trace_load_fail(load, NULL, &load->error);
    if (options->max_paths)
        load->tally.sums.index.max_paths = options->max_paths;
    workers_init(&load->workers, &load->chunks, &load->tally, options->workers);
    return true;
}

static bool finish_from_live_file(struct loaded_trace *trace, struct tally *tally)
{
    if (!trace_file_has_end(&trace->file) &&
        !recovery_run(&trace->recovery, &trace->file, tally, NULL))
        return false;
    uint64_t last_ticks = 0;
    for (size_t i = 0; i < tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        if (last_ticks < thread->last_run.end_ticks)
            last_ticks = thread->last_run.end_ticks;
    }
    ending_find_end(trace, last_ticks);
    return true;
}

static bool finish(struct trace_load *load)
{
    return (workers_finish(&load->workers) &&
            (load->trace->is_indexed || finish_from_live_file(load->trace, &load->tally))) ||
           trace_load_fail(load, NULL, &load->error);
}

bool trace_load_step(struct trace_load *load, bool may_start_workers)
{
    load->workers.starts_no_more = !may_start_workers;
    if (load->stage >= load->goal)
        return false;
    if (load->stage == LOAD_OPENED)
        load->stage = prepare(load) ? LOAD_PREPARED : LOAD_FAILED;
    else if (load->stage == LOAD_PREPARED)
        load->stage = start(load) ? LOAD_REPLAYING : LOAD_FAILED;
    else if (!workers_step(&load->workers))
        load->stage = finish(load) ? LOAD_REPLAYED : LOAD_FAILED;
    return load->stage < load->goal;
}

static bool step_ahead(struct task *task)
{
    struct trace_load *load = (struct trace_load *)task;
    return trace_load_step(load, false) &&
           (load->stage != LOAD_REPLAYING || workers_are_light(&load->workers));
}

struct trace_load *trace_load_create(struct load_plan *plan, struct loaded_trace *trace,
                                     enum load_stage stage)
{
    struct trace_load *load = calloc(1, sizeof *load);
    if (!load)
        return NULL;
    load->task.step = step_ahead;
    load->plan = plan;
    load->trace = trace;
    load->stage = stage;
    load->goal = stage == LOAD_OPENED && selector_has_window(&plan->selector) ? LOAD_PREPARED
                                                                              : LOAD_REPLAYED;
    return load;
}

void trace_load_destroy(struct trace_load *load)
{
    if (load->stage == LOAD_REPLAYING)
        workers_finish(&load->workers);
    tally_deinit(&load->tally);
    call_timer_deinit(&load->timer);
    free(load);
}
