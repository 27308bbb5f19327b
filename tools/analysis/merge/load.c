#include "tools/analysis/merge/load.h"

#include <stdlib.h>
#include <string.h>

#include "tools/analysis/merge/duplicates.h"
#include "tools/analysis/merge/merger.h"
#include "tools/analysis/merge/outside.h"
#include "tools/analysis/merge/rank_times.h"
#include "tools/analysis/merge/reshape.h"
#include "tools/analysis/model/failure.h"
#include "tools/analysis/model/usage.h"
#include "tools/analysis/read/inputs.h"
#include "tools/analysis/replay/ending.h"
#include "tools/analysis/replay/indexer.h"
#include "tools/analysis/replay/open_calls.h"
#include "tools/analysis/replay/selector.h"
#include "tools/analysis/replay/workers.h"

/* Each trace in turn is replayed, checked for losses and merged. A window is given relative to all
 * traces together, so with a window they are all indexed before any is replayed. */
struct loader {
    struct profile *profile;
    const struct profile_options *options;
    struct profile_error *error;
    struct buffer inputs;
    uint64_t earlier_bytes; /* of the traces that are done */
    struct duplicates duplicates;
    struct selector selector;
    struct merger merger;
    size_t merged_count; /* how many of the load state's traces have been merged */
    size_t noted_count;  /* how many of the profile's warnings note_warnings has seen */
};

/* Marks the new warnings as ones that a summary of the profile must repeat. The warnings of a
 * combined summary are kept without its name, or names would pile up with each summary of a
 * summary. */
static bool note_warnings(struct loader *loader, const char *combined_name)
{
    struct profile *profile = loader->profile;
    for (; loader->noted_count < profile->warning_count; loader->noted_count++) {
        const char *note = profile->warnings[loader->noted_count];
        note += combined_name ? strlen(combined_name) + strlen(": ") : 0;
        buffer_put(&profile->load_state->notes, (const void *)&note, sizeof note);
    }
    return !profile->load_state->notes.failed;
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

static bool replay_all(const struct loader *loader, struct chunk_stream *chunks,
                       struct tally *tally)
{
    struct workers workers;
    chunks->trace->earlier_bytes = loader->earlier_bytes;
    workers_init(&workers, chunks, tally, loader->options->workers);
    for (bool has_more = true; has_more;) {
        has_more = workers_step(&workers);
        load_state_show_progress(loader->profile->load_state, PROGRESS_LOADING, chunks->trace,
                                 workers.read_bytes);
    }
    return workers_finish(&workers);
}

/* Digests serve a timeline only if its steps and its calls follow from this one trace. */
static bool keep_digests(const struct loader *loader, struct chunk_stream *chunks)
{
    struct loaded_trace *trace = chunks->trace;
    const struct trace_file *file = &trace->file;
    struct timing timing = catalog_timing(&file->catalog);
    if (!loader->options->for_timeline || !chunks->timer || !trace->is_indexed ||
        loader->inputs.bytes > sizeof(struct input) || selector_cuts(&loader->selector) ||
        file->totals.exist || file->catalog.process.sample_ns || !timing.span_ticks ||
        !timing.span_ns)
        return true;
    chunks->kept = trace->digests =
        kept_digests_create(&file->catalog, trace->ending.end_ticks, chunks->timer);
    chunks->steps = chunks->kept ? &chunks->kept->steps : NULL;
    return chunks->kept != NULL;
}

static bool give_durations_to_functions(struct profile *profile, const struct loaded_trace *trace,
                                        struct call_timer *timer)
{
    for (uint32_t id = 0; id < timer->folded_count; id++) {
        uint32_t function =
            timer->folded[id].used ? profile_index_of(&trace->function_of_id, id) : PROFILE_NONE;
        if (function != PROFILE_NONE &&
            !histogram_take(&profile->functions[function].durations, &timer->folded[id]))
            return false;
    }
    return true;
}

static bool is_long(const struct loaded_trace *trace)
{
    enum { QUICKLY_REPLAYED_EVENTS = 1000000 };
    return trace->file.events_written > QUICKLY_REPLAYED_EVENTS;
}

static bool replay_and_merge(struct loader *loader, struct loaded_trace *trace)
{
    struct call_timer timer = {.folds_all = loader->options->durations_by_function};
    struct filter filter = trace->filter;
    if (loader->options->only_for_steps && is_long(trace)) {
        filter.thread_bits = 0;
        trace->filter.is_from_selection = false;
        loader->profile->load_state->lacks_paths = true;
    }
    struct chunk_stream chunks = {trace, &filter,
                                  .timer = loader->options->durations ? &timer : NULL};
    struct tally tally;
    uint64_t guessed_ticks;
    bool ok = tally_init(&tally);
    struct path_index *merged = &loader->merger.paths.index;
    if (loader->options->max_paths)
        tally.sums.index.max_paths = merged->max_paths = loader->options->max_paths;
    ok = ok && keep_digests(loader, &chunks) && replay_all(loader, &chunks, &tally) &&
         (trace->is_indexed || finish_from_live_file(trace, &tally)) &&
         ending_settle(trace, &tally, chunk_stream_all_events(&chunks, &tally), loader->profile) &&
         open_calls_end(trace, &tally, &guessed_ticks) &&
         merger_add(&loader->merger, trace, &tally, guessed_ticks) &&
         give_durations_to_functions(loader->profile, trace, &timer) &&
         note_warnings(loader, trace->file.combined.processes.bytes ? trace->file.name : NULL);
    loader->earlier_bytes += trace->file.scanner.read_bytes;
    bool is_full = tally.sums.index.is_full || merged->is_full;
    tally_deinit(&tally);
    call_timer_deinit(&timer);
    if (is_full)
        return profile_fail(loader->error, PROFILE_TOO_MANY_PATHS,
                            "%s: more than %u different call paths%s; choose fewer events with "
                            "--from, --to or --thread, or record with TRACE_MODE=summary or "
                            "TRACE_EXCLUDE",
                            trace->file.name, (unsigned)merged->max_paths,
                            loader->merged_count ? ", with those of the traces before it" : "");
    return ok || profile_fail_for_memory(loader->error, trace->file.name);
}

static bool is_for_cursor(const struct loader *loader, const struct loaded_trace *trace)
{
    return loader->options->for_cursor ||
           (loader->options->for_usage && trace->file.catalog.process.records & RECORDS_USAGE);
}

static bool merge_waiting(struct loader *loader)
{
    size_t count;
    struct loaded_trace **traces = load_state_traces(loader->profile->load_state, &count);
    for (; loader->merged_count < count; loader->merged_count++) {
        struct loaded_trace *trace = traces[loader->merged_count];
        if (!loaded_trace_resume(trace, loader->error) ||
            !selector_apply(&loader->selector, trace, loader->error) ||
            !replay_and_merge(loader, trace))
            return false;
        loaded_trace_suspend(trace);
        totals_drop_rows(&trace->file.totals);
        if (!is_for_cursor(loader, trace) ||
            !loader->profile->processes[trace->process].has_timeline) {
            loaded_trace_destroy(trace);
            traces[loader->merged_count] = NULL;
        }
    }
    return true;
}

/* Indexes the trace if the options need that, for which a pipe must be copied to a file. Durations
 * alone are no reason to copy a pipe, since they can do with the clock's rate as far as it is
 * known. */
static bool prepare(struct loader *loader, struct loaded_trace *trace)
{
    struct trace_file *file = &trace->file;
    const struct profile_options *options = loader->options;
    file->had_writer =
        S_ISREG(file->status.st_mode) && trace_file_has_writer(file->scanner.descriptor);
    file->wants_only_events = selector_has_window(&loader->selector);
    file->catalog.keeps_readings = file->wants_only_events;
    file->totals.keeps_durations = options->durations;
    loader->profile->load_state->keeps_traces |= is_for_cursor(loader, trace);
    if (!is_for_cursor(loader, trace) && !selector_cuts(&loader->selector) &&
        !(options->durations && file->scanner.is_seekable))
        return true;
    return trace_file_make_seekable(file, loader->error) &&
           (indexer_run(trace) || profile_fail_for_memory(loader->error, file->name));
}

/* One bad file in a directory should not hide what all the others hold. */
static bool leave_out(struct loader *loader, const struct input *input)
{
    struct profile *profile = loader->profile;
    if (!input->is_from_folder || loader->error->failure == PROFILE_NO_MEMORY)
        return false;
    profile->complete = profile->lost_events_known = false;
    return (profile_warn(profile, "%s, so it is left out", loader->error->message) &&
            note_warnings(loader, NULL)) ||
           profile_fail_for_memory(loader->error, input->name);
}

/* Takes over the trace. */
static bool load_trace(struct loader *loader, const struct input *input, struct loaded_trace *trace)
{
    struct profile *profile = loader->profile;
    const struct profile_excerpt *excerpt = loader->options->excerpt;
    if (loader->options->title)
        trace->file.name = loader->options->title;
    if (excerpt) {
        trace->file.scanner.extents = excerpt->extents;
        trace->file.scanner.extent_count = excerpt->extent_count;
        trace->file.catalog.process.live_path = span_of_text(excerpt->live_path);
    }
    enum duplicate duplicate = duplicates_check(&loader->duplicates, &trace->file, profile);
    if (duplicate == DUPLICATE_WHOLE) {
        loader->noted_count = profile->warning_count;
        loader->earlier_bytes += (uint64_t)trace->file.status.st_size;
        loaded_trace_destroy(trace);
        return true;
    }
    if (duplicate != DUPLICATE_NO_MEMORY && note_warnings(loader, NULL))
        buffer_put(&profile->load_state->traces, (const void *)&trace, sizeof(void *));
    if (duplicate == DUPLICATE_NO_MEMORY || profile->load_state->notes.failed ||
        profile->load_state->traces.failed) {
        loaded_trace_destroy(trace);
        return profile_fail_for_memory(loader->error, input->name);
    }
    if (!prepare(loader, trace))
        return false;
    if (!selector_has_window(&loader->selector))
        return merge_waiting(loader);
    loaded_trace_suspend(trace);
    return selector_measure(&loader->selector, trace, loader->error);
}

/* The samples of several processes are traces that follow each other in one file. */
static bool load_input(struct loader *loader, const struct input *input)
{
    struct arena *arena = loader->profile->arena;
    struct loaded_trace *trace = loaded_trace_open(input->name, NULL, arena, loader->error);
    if (!trace)
        return leave_out(loader, input);
    while (trace->file.scanner.end_offset) {
        struct loaded_trace *next =
            loaded_trace_open(input->name, &trace->file, arena, loader->error);
        if (!next)
            break;
        if (!load_trace(loader, input, trace)) {
            loaded_trace_destroy(next);
            return false;
        }
        trace = next;
    }
    if (!trace->file.scanner.end_offset)
        return load_trace(loader, input, trace);
    loader->profile->complete = loader->profile->lost_events_known = false;
    if (loader->error->failure != PROFILE_NO_MEMORY &&
        profile_warn(loader->profile,
                     "%s: it is damaged or cut short, so its later processes are missing",
                     input->name))
        return load_trace(loader, input, trace);
    loaded_trace_destroy(trace);
    return profile_fail_for_memory(loader->error, input->name);
}

static bool warn_of_samples(struct profile *profile)
{
    const char *sampled = NULL;
    const char *exact = NULL;
    for (size_t i = profile->process_count; i-- > 0;)
        *(profile->processes[i].is_sampled ? &sampled : &exact) = profile->processes[i].file;
    if (sampled && exact)
        return profile_warn(profile,
                            "%s: sampled figures are merged with exact ones from %s, so times are "
                            "estimates and counts of calls are too low",
                            sampled, exact);
    return !sampled ||
           profile_warn(profile, "%s: made from samples, so times are estimates and calls unknown",
                        sampled);
}

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
    if (value < low)
        return low;
    return value < high ? value : high;
}

static void state_window(struct profile *profile, const struct selector *selector)
{
    uint64_t start_ns = profile_start_wall_ns(profile);
    uint64_t first_ns = UINT64_MAX;
    uint64_t end_ns = 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        uint64_t offset_ns = clamp(process->start_wall_ns, start_ns, UINT64_MAX) - start_ns;
        first_ns = clamp(offset_ns + process->first_event_ns, 0, first_ns);
        end_ns = clamp(offset_ns + process->duration_ns, end_ns, UINT64_MAX);
    }
    first_ns = clamp(first_ns, 0, end_ns);
    profile->window_from_ns =
        clamp(clamp(selector->from_ns, start_ns, UINT64_MAX) - start_ns, first_ns, end_ns);
    profile->window_to_ns =
        clamp(clamp(selector->to_ns, start_ns, UINT64_MAX) - start_ns, first_ns, end_ns);
}

static bool load_all(struct loader *loader, const char *const *names, size_t name_count)
{
    struct profile *profile = loader->profile;
    struct selector *selector = &loader->selector;
    if (!selector_init(selector, &loader->options->selection, loader->error) ||
        !inputs_list(names, name_count, profile, &loader->inputs, loader->error))
        return false;
    const struct input *inputs = (const void *)loader->inputs.data;
    size_t count = loader->inputs.bytes / sizeof *inputs;
    profile->load_state->total_bytes = inputs_total_bytes(inputs, count);
    if (count > 1)
        arena_begin_sharing(profile->arena);
    for (size_t i = 0; i < count; i++)
        if (!load_input(loader, &inputs[i]))
            return false;
    /* If every file was left out, the error of the last one stands. */
    if (profile->load_state->traces.bytes == 0 ||
        (selector_has_window(selector) && !selector_place_window(selector, loader->error)) ||
        !merge_waiting(loader) || !selector_check_matches(selector, loader->error))
        return false;
    profile->load_state->is_cut = selector_cuts(selector);
    state_window(profile, selector);
    return ((loader->options->title || warn_of_samples(profile)) &&
            (loader->options->only_for_steps || loader->options->outside_apart ||
             outside_add_path(&loader->merger)) &&
            merger_finish(&loader->merger) && profile_separate_lines(profile)) ||
           profile_fail_for_memory(loader->error, names[0]);
}

static struct profile *create_profile(const struct profile_options *options)
{
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return NULL;
    *profile = (struct profile){.complete = true,
                                .lost_events_known = true,
                                .arena = arena_create(),
                                .load_state = calloc(1, sizeof(struct load_state)),
                                .destroy_load_state = load_state_destroy};
    if (!profile->arena || !profile->load_state ||
        (options->for_spreads && !(profile->load_state->rank_times = rank_times_create()))) {
        profile_destroy(profile);
        return NULL;
    }
    profile->wants_usage = options->for_usage;
    profile->load_state->workers = options->workers;
    profile->load_state->progress = options->progress;
    profile->load_state->keeps_traces = options->for_cursor;
    profile->load_state->has_labels_apart = options->labels_apart;
    profile->load_state->has_outside_apart = options->outside_apart;
    return profile;
}

struct profile *profile_load(const char *const *names, size_t name_count,
                             const struct profile_options *options, struct profile_error *error)
{
    static const struct profile_options defaults = {0};
    struct loader loader = {.options = options ? options : &defaults, .error = error};
    loader.profile = create_profile(loader.options);
    bool ok = loader.profile && merger_init(&loader.merger, loader.profile)
                  ? load_all(&loader, names, name_count)
                  : profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    merger_deinit(&loader.merger);
    selector_deinit(&loader.selector);
    duplicates_deinit(&loader.duplicates);
    buffer_deinit(&loader.inputs);
    if (ok)
        return loader.profile;
    profile_destroy(loader.profile);
    return NULL;
}
