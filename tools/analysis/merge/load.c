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
#include "tools/analysis/replay/open_calls.h"
#include "tools/analysis/replay/trace_load.h"

/* Traces are opened in order, replayed side by side, and checked for losses and merged in order.
 * With a window they are all indexed before any is replayed. */
struct loader {
    struct profile *profile;
    const struct profile_options *options;
    struct profile_error *error;
    struct buffer inputs;
    uint64_t earlier_bytes; /* of the traces that are done */
    struct duplicates duplicates;
    struct load_plan plan;
    struct task_queue loads;
    struct merger merger;
    size_t noted_count; /* how many of the profile's warnings note_warnings has seen */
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

static bool merge(struct loader *loader, struct trace_load *load)
{
    struct profile *profile = loader->profile;
    struct loaded_trace *trace = load->trace;
    struct tally *tally = &load->tally;
    uint64_t guessed_ticks;
    profile->load_state->lacks_paths |= load->lacks_paths;
    profile->load_state->keeps_traces |= trace_load_is_for_cursor(load);
    if (!ending_settle(trace, tally, chunk_stream_all_events(&load->chunks, tally), profile) ||
        !open_calls_end(trace, tally, &guessed_ticks) ||
        !merger_add(&loader->merger, trace, tally, guessed_ticks) ||
        !give_durations_to_functions(profile, trace, &load->timer) ||
        !note_warnings(loader, trace->file.combined.processes.bytes ? trace->file.name : NULL))
        return trace_load_fail(load, &loader->merger.paths.index, loader->error);
    loader->earlier_bytes += trace->file.scanner.read_bytes;
    totals_drop_rows(&trace->file.totals);
    if (!trace_load_is_for_cursor(load) || !profile->processes[trace->process].has_timeline) {
        size_t count;
        load_state_traces(profile->load_state, &count)[load->place] = load->trace = NULL;
        loaded_trace_destroy(trace);
    }
    return true;
}

/* Does what is left of the oldest load. */
static bool finish_load(struct loader *loader)
{
    struct trace_load *load = (struct trace_load *)task_queue_take(&loader->loads);
    load->trace->earlier_bytes = loader->earlier_bytes;
    for (bool has_more = true; has_more;) {
        has_more = trace_load_step(load, !task_queue_is_busy(&loader->loads));
        load_state_show_progress(loader->profile->load_state, PROGRESS_LOADING, load->trace,
                                 load->workers.read_bytes);
    }
    bool ok = false;
    if (load->stage == LOAD_FAILED)
        *loader->error = load->error;
    else if (load->stage == LOAD_PREPARED)
        ok = (!loader->plan.has_one_input && selector_finds_nothing_in(load->trace)) ||
             selector_measure(&loader->plan.selector, load->trace, loader->error);
    else
        ok = merge(loader, load);
    if (load->trace)
        loaded_trace_suspend(load->trace);
    trace_load_destroy(load);
    return ok;
}

/* Warnings come in the order of the files, so this must precede any about a file that is not in the
 * queue. */
static bool finish_loads(struct loader *loader)
{
    while (loader->loads.count)
        if (!finish_load(loader))
            return false;
    return true;
}

/* `place` is among the load state's traces. Whoever writes a pipe may not open the next one until
 * this one has been read. */
static bool start_load(struct loader *loader, size_t place, enum load_stage stage)
{
    size_t count;
    struct loaded_trace *trace = load_state_traces(loader->profile->load_state, &count)[place];
    bool is_file = S_ISREG(trace->file.status.st_mode) && !trace->is_standard_input;
    struct trace_load *load = trace_load_create(&loader->plan, trace, stage);
    if (!load)
        return profile_fail_for_memory(loader->error, trace->file.name);
    load->place = place;
    task_queue_put(&loader->loads, &load->task);
    if (!is_file)
        return finish_loads(loader);
    return !task_queue_is_full(&loader->loads) || finish_load(loader);
}

/* One bad file in a directory should not hide what all the others hold. */
static bool leave_out(struct loader *loader, const struct input *input)
{
    struct profile *profile = loader->profile;
    if (!finish_loads(loader) || !input->is_from_folder ||
        loader->error->failure == PROFILE_NO_MEMORY)
        return false;
    profile->complete = profile->lost_events_known = false;
    return (profile_warn(profile, "%s, so it is left out", loader->error->message) &&
            note_warnings(loader, NULL)) ||
           profile_fail_for_memory(loader->error, input->name);
}

static bool check_for_repeats(struct loader *loader, const struct trace_file *file, bool *is_new)
{
    struct repeats repeats;
    if (!duplicates_find(&loader->duplicates, file, &repeats))
        return profile_fail_for_memory(loader->error, file->name);
    if ((repeats.repeated || repeats.other_part) && !finish_loads(loader))
        return false;
    if (!duplicates_warn(&repeats, file->name, loader->profile))
        return profile_fail_for_memory(loader->error, file->name);
    *is_new = !repeats.repeated || repeats.repeated < repeats.all;
    if (!*is_new) {
        loader->noted_count = loader->profile->warning_count;
        loader->earlier_bytes += (uint64_t)file->status.st_size;
    }
    return note_warnings(loader, NULL) || profile_fail_for_memory(loader->error, file->name);
}

/* Takes over the trace. */
static bool load_trace(struct loader *loader, struct loaded_trace *trace)
{
    struct buffer *traces = &loader->profile->load_state->traces;
    const struct profile_excerpt *excerpt = loader->options->excerpt;
    if (loader->options->title)
        trace->file.name = loader->options->title;
    if (excerpt) {
        trace->file.scanner.extents = excerpt->extents;
        trace->file.scanner.extent_count = excerpt->extent_count;
        trace->file.catalog.process.live_path = span_of_text(excerpt->live_path);
    }
    bool is_new = false, ok = check_for_repeats(loader, &trace->file, &is_new);
    if (ok && is_new) {
        buffer_put(traces, (const void *)&trace, sizeof(void *));
        if (!traces->failed)
            return start_load(loader, traces->bytes / sizeof(void *) - 1, LOAD_OPENED);
        ok = profile_fail_for_memory(loader->error, trace->file.name);
    }
    loaded_trace_destroy(trace);
    return ok;
}

/* The samples of several processes are traces that follow each other in one file. */
static bool load_input(struct loader *loader, const struct input *input)
{
    struct arena *arena = loader->profile->arena;
    struct loaded_trace *trace = loaded_trace_open(input->name, NULL, arena, loader->error);
    /* The traces that are being read may have taken the last descriptor. */
    if (!trace && input->is_from_folder && loader->loads.count) {
        if (!finish_loads(loader))
            return false;
        trace = loaded_trace_open(input->name, NULL, arena, loader->error);
    }
    if (!trace)
        return leave_out(loader, input);
    while (trace->file.scanner.end_offset) {
        struct loaded_trace *next =
            loaded_trace_open(input->name, &trace->file, arena, loader->error);
        if (!next)
            break;
        if (!load_trace(loader, trace)) {
            loaded_trace_destroy(next);
            return false;
        }
        trace = next;
    }
    if (!trace->file.scanner.end_offset)
        return load_trace(loader, trace);
    loader->profile->complete = loader->profile->lost_events_known = false;
    if (!finish_loads(loader)) {
        loaded_trace_destroy(trace);
        return false;
    }
    if (loader->error->failure != PROFILE_NO_MEMORY &&
        profile_warn(loader->profile,
                     "%s: it is damaged or cut short, so its later processes are missing",
                     input->name))
        return load_trace(loader, trace);
    loaded_trace_destroy(trace);
    return profile_fail_for_memory(loader->error, input->name);
}

static bool load_window(struct loader *loader)
{
    size_t count;
    load_state_traces(loader->profile->load_state, &count);
    bool ok = selector_place_window(&loader->plan.selector, loader->error);
    for (size_t i = 0; ok && i < count; i++)
        ok = start_load(loader, i, LOAD_PREPARED);
    return ok && finish_loads(loader);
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
    struct selector *selector = &loader->plan.selector;
    if (!selector_init(selector, &loader->options->selection, loader->error) ||
        !inputs_list(names, name_count, profile, &loader->inputs, loader->error))
        return false;
    const struct input *inputs = (const void *)loader->inputs.data;
    size_t count = loader->inputs.bytes / sizeof *inputs;
    profile->load_state->total_bytes = inputs_total_bytes(inputs, count);
    loader->plan.has_one_input = count == 1;
    if (loader->options->max_paths)
        loader->merger.paths.index.max_paths = loader->options->max_paths;
    if (count > 1)
        arena_begin_sharing(profile->arena);
    for (size_t i = 0; i < count; i++)
        if (!load_input(loader, &inputs[i]))
            return false;
    /* If every file was left out, the error of the last one stands. */
    if (!finish_loads(loader) || profile->load_state->traces.bytes == 0 ||
        (selector_has_window(selector) && !load_window(loader)) ||
        !selector_check_matches(selector, loader->error))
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
    loader.plan.options = loader.options;
    task_queue_init(&loader.loads, loader.options->workers);
    loader.profile = create_profile(loader.options);
    bool ok = loader.profile && merger_init(&loader.merger, loader.profile)
                  ? load_all(&loader, names, name_count)
                  : profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    for (struct task *left; (left = task_queue_take(&loader.loads));)
        trace_load_destroy((struct trace_load *)left);
    task_queue_deinit(&loader.loads);
    merger_deinit(&loader.merger);
    selector_deinit(&loader.plan.selector);
    duplicates_deinit(&loader.duplicates);
    buffer_deinit(&loader.inputs);
    if (ok)
        return loader.profile;
    profile_destroy(loader.profile);
    return NULL;
}
