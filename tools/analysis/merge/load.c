/* Turns a list of names into a profile: each trace in turn is replayed, settled and merged. A
 * window lies among all traces, so for one they are all surveyed first. */
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/merge/merger.h"
#include "tools/analysis/merge/repeats.h"
#include "tools/analysis/model/failure.h"
#include "tools/analysis/read/inputs.h"
#include "tools/analysis/replay/ending.h"
#include "tools/analysis/replay/open_calls.h"
#include "tools/analysis/replay/selection.h"
#include "tools/analysis/replay/survey.h"
#include "tools/analysis/replay/workers.h"

struct loader {
    struct profile *profile;
    const struct profile_options *options;
    struct profile_error *error;
    struct buffer inputs;
    struct reading_progress progress;
    struct repeats repeats;
    struct selection selection;
    struct merger merger;
    size_t merged_count; /* of the origin's sources */
    size_t noted_count;  /* of the warnings */
};

/* Marks the latest warnings as ones that a summary repeats. Those of a combined summary go without
 * its name, or names would pile up. */
static bool note_warnings(struct loader *loader, const char *combined_name)
{
    struct profile *profile = loader->profile;
    for (; loader->noted_count < profile->warning_count; loader->noted_count++) {
        const char *note = profile->warnings[loader->noted_count];
        note += combined_name ? strlen(combined_name) + strlen(": ") : 0;
        buffer_put(&profile->origin->notes, (const void *)&note, sizeof note);
    }
    return !profile->origin->notes.failed;
}

static bool finish_from_live_file(struct source *source, struct tally *tally)
{
    if (!trace_file_has_end(&source->file) &&
        !recovery_run(&source->recovery, &source->file, tally, NULL))
        return false;
    uint64_t last_ticks = 0;
    for (size_t i = 0; i < tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        if (last_ticks < thread->last_run.end_ticks)
            last_ticks = thread->last_run.end_ticks;
    }
    ending_find_end(source, last_ticks);
    return true;
}

static bool replay_and_merge(struct loader *loader, struct source *source)
{
    struct call_timer timer = {0};
    struct feed feed = {source, &source->filter,
                        .timer = loader->options->durations ? &timer : NULL};
    struct tally tally;
    uint64_t guessed_ticks;
    bool ok = tally_init(&tally);
    struct path_index *merged = &loader->merger.paths.index;
    if (loader->options->max_paths)
        tally.sums.index.max_paths = merged->max_paths = loader->options->max_paths;
    ok = ok && workers_replay(&feed, &tally, loader->options, loader->progress) &&
         (source->is_surveyed || finish_from_live_file(source, &tally)) &&
         ending_settle(source, &tally, feed_all_events(&feed, &tally), loader->profile) &&
         open_calls_end(source, &tally, &guessed_ticks) &&
         merger_add(&loader->merger, source, &tally, guessed_ticks) &&
         note_warnings(loader, source->file.combined.processes.bytes ? source->file.name : NULL);
    loader->progress.earlier_bytes += source->file.scanner.read_bytes;
    bool is_full = tally.sums.index.is_full || merged->is_full;
    tally_deinit(&tally);
    call_timer_deinit(&timer);
    if (is_full)
        return profile_fail(loader->error, PROFILE_TOO_MANY_PATHS,
                            "%s: more than %u different call paths%s; choose fewer events with "
                            "--from, --to or --thread, or record with TRACE_MODE=summary or "
                            "TRACE_EXCLUDE",
                            source->file.name, (unsigned)merged->max_paths,
                            loader->merged_count ? ", with those of the traces before it" : "");
    return ok || profile_fail_for_memory(loader->error, source->file.name);
}

static bool merge_waiting(struct loader *loader)
{
    size_t count;
    struct source **sources = origin_sources(loader->profile->origin, &count);
    for (; loader->merged_count < count; loader->merged_count++) {
        struct source *source = sources[loader->merged_count];
        if (!source_wake(source, loader->error) ||
            !selection_apply(&loader->selection, source, loader->error) ||
            !replay_and_merge(loader, source))
            return false;
        source_rest(source);
        totals_drop_rows(&source->file.totals);
        if (!loader->options->for_walking ||
            !loader->profile->processes[source->process].has_timeline) {
            source_destroy(source);
            sources[loader->merged_count] = NULL;
        }
    }
    return true;
}

/* Durations alone are no reason to copy a pipe: they can do with the clock's rate so far. */
static bool prepare(struct loader *loader, struct source *source)
{
    struct trace_file *file = &source->file;
    const struct profile_options *options = loader->options;
    file->had_writer =
        S_ISREG(file->status.st_mode) && trace_file_has_writer(file->scanner.descriptor);
    file->wants_only_events = selection_has_window(&loader->selection);
    file->totals.keeps_durations = options->durations;
    if (!options->for_walking && !selection_cuts(&loader->selection) &&
        !(options->durations && file->scanner.is_seekable))
        return true;
    return trace_file_make_seekable(file, loader->error) &&
           (survey_run(source) || profile_fail_for_memory(loader->error, file->name));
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

static bool load_input(struct loader *loader, const struct input *input)
{
    struct profile *profile = loader->profile;
    struct source *source = source_open(input->name, profile->arena, loader->error);
    if (!source)
        return leave_out(loader, input);
    enum repeat repeat = repeats_check(&loader->repeats, &source->file, profile);
    if (repeat == REPEAT_WHOLE) {
        loader->noted_count = profile->warning_count;
        loader->progress.earlier_bytes += (uint64_t)source->file.status.st_size;
        source_destroy(source);
        return true;
    }
    if (repeat != REPEAT_NO_MEMORY && note_warnings(loader, NULL))
        buffer_put(&profile->origin->sources, (const void *)&source, sizeof(void *));
    if (repeat == REPEAT_NO_MEMORY || profile->origin->notes.failed ||
        profile->origin->sources.failed) {
        source_destroy(source);
        return profile_fail_for_memory(loader->error, input->name);
    }
    if (!prepare(loader, source))
        return false;
    if (!selection_has_window(&loader->selection))
        return merge_waiting(loader);
    source_rest(source);
    return selection_measure(&loader->selection, source, loader->error);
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

static void state_window(struct profile *profile, const struct selection *selection)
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
        clamp(clamp(selection->from_ns, start_ns, UINT64_MAX) - start_ns, first_ns, end_ns);
    profile->window_to_ns =
        clamp(clamp(selection->to_ns, start_ns, UINT64_MAX) - start_ns, first_ns, end_ns);
}

static bool load_all(struct loader *loader, const char *const *names, size_t name_count)
{
    struct profile *profile = loader->profile;
    struct selection *selection = &loader->selection;
    if (!selection_init(selection, &loader->options->selection, loader->error) ||
        !inputs_list(names, name_count, profile, &loader->inputs, loader->error))
        return false;
    const struct input *inputs = (const void *)loader->inputs.data;
    size_t count = loader->inputs.bytes / sizeof *inputs;
    loader->progress.total_bytes = inputs_total_bytes(inputs, count);
    for (size_t i = 0; i < count; i++)
        if (!load_input(loader, &inputs[i]))
            return false;
    /* If every file was left out, the error of the last one stands. */
    if (profile->origin->sources.bytes == 0 ||
        (selection_has_window(selection) && !selection_place_window(selection, loader->error)) ||
        !merge_waiting(loader) || !selection_check_matches(selection, loader->error))
        return false;
    profile->origin->is_cut = selection_cuts(selection);
    state_window(profile, selection);
    return (warn_of_samples(profile) && merger_finish(&loader->merger)) ||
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
                                .origin = calloc(1, sizeof(struct profile_origin))};
    if (!profile->arena || !profile->origin) {
        profile_destroy(profile);
        return NULL;
    }
    profile->origin->is_walkable = options->for_walking;
    profile->origin->has_labels_apart = options->labels_apart;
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
    selection_deinit(&loader.selection);
    repeats_deinit(&loader.repeats);
    buffer_deinit(&loader.inputs);
    if (ok)
        return loader.profile;
    profile_destroy(loader.profile);
    return NULL;
}
