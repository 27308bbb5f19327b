#include "tools/ctl/measure/estimate.h"

#include <stdlib.h>

#include "tools/analysis/model/path_table.h"
#include "tools/ctl/process/waiting.h"

struct node_facts {
    struct sample_counts inclusive;
    uint32_t labels; /* an index in the profile's labels */
    uint32_t row;
};

struct estimator {
    struct sampler *sampler;
    struct profile *profile;
    bool labels_apart;
    uint64_t sample_ns;
    struct node_facts *facts;
    /* For each of the sampler's frames, its function's index plus 1. */
    struct keyed_table function_indexes;
    struct path_table paths;
};

static struct sample_counts counts_of(const struct sampler *sampler, uint32_t node)
{
    const struct sample_counts *counts = (const void *)sampler->counts.data;
    return node < sampler->counts.bytes / sizeof *counts ? counts[node] : (struct sample_counts){0};
}

static struct times times_of(struct sample_counts counts, uint64_t sample_ns)
{
    return (struct times){.raw_ns = counts.samples * sample_ns,
                          .net_ns = counts.samples * sample_ns,
                          .waiting_ns = counts.waiting_samples * sample_ns};
}

static void add_time(struct profile_totals *totals, struct sample_counts counts, uint64_t sample_ns)
{
    totals->raw_ns += counts.samples * sample_ns;
    totals->net_ns += counts.samples * sample_ns;
    totals->waiting_ns += counts.waiting_samples * sample_ns;
}

static void add_up_subtrees(struct estimator *estimator)
{
    const struct sampler *sampler = estimator->sampler;
    for (uint32_t node = sampler->tree.count - 1; node > PATH_EMPTY; node--) {
        struct sample_counts *sum = &estimator->facts[node].inclusive;
        struct sample_counts *outer = &estimator->facts[sampler->tree.nodes[node].parent].inclusive;
        sum->samples += counts_of(sampler, node).samples;
        sum->waiting_samples += counts_of(sampler, node).waiting_samples;
        outer->samples += sum->samples;
        outer->waiting_samples += sum->waiting_samples;
    }
}

static bool add_path(struct estimator *estimator, uint32_t index)
{
    struct sampler *sampler = estimator->sampler;
    const struct path_node *node = &sampler->tree.nodes[index];
    struct node_facts *facts = &estimator->facts[index];
    uint32_t *function = keyed_table_put(&estimator->function_indexes, KEY_OF_ID(node->frame));
    if (!function)
        return false;
    if (!*function)
        *function = 1 + names_add_function(sampler->names, node->frame / 2, estimator->profile);

    struct sample_counts own = counts_of(sampler, index);
    uint64_t ns = estimator->sample_ns;
    facts->labels = estimator->facts[node->parent].labels;
    add_time(&estimator->profile->labels[facts->labels].totals, own, ns);
    struct profile_path path = {
        .function = *function - 1,
        .labels = estimator->labels_apart ? facts->labels : 0,
        .inclusive = times_of(facts->inclusive, ns),
        .exclusive = times_of(own, ns),
    };
    facts->row = path_table_add(&estimator->paths, estimator->facts[node->parent].row, &path);
    return facts->row != PATH_EMPTY;
}

static bool add_paths(struct estimator *estimator)
{
    struct sampler *sampler = estimator->sampler;
    add_up_subtrees(estimator);
    names_add_labels(sampler->names, 0, estimator->profile);
    bool ok = true;
    for (uint32_t i = 1; ok && i < sampler->tree.count && !sampler->names->failed; i++) {
        uint32_t labels = path_node_labels(&sampler->tree.nodes[i]);
        if (estimator->facts[i].inclusive.samples == 0)
            continue;
        if (labels)
            estimator->facts[i].labels =
                names_add_labels(sampler->names, labels, estimator->profile);
        else
            ok = add_path(estimator, i);
    }
    return ok && !sampler->names->failed;
}

static bool add_threads(struct estimator *estimator, const uint32_t *path_of_row)
{
    struct profile *profile = estimator->profile;
    size_t count = sampler_thread_count(estimator->sampler);
    profile->threads = calloc(count + 1, sizeof *profile->threads);
    for (uint32_t i = 0; profile->threads && i < count; i++) {
        const struct sampled_thread *sampled = &sampler_threads(estimator->sampler)[i];
        struct profile_thread *thread = &profile->threads[profile->thread_count++];
        *thread = (struct profile_thread){
            .id = i + 1,
            .os_id = (uint64_t)sampled->os_id,
            .name = profile_keep_text(profile, span_of_text(sampled->name)),
            .untraced = sampled->is_untraced,
            .ended = sampled->is_gone,
            .members = 1,
            .last_path =
                sampled->is_gone ? PROFILE_NONE : path_of_row[estimator->facts[sampled->node].row],
        };
        add_time(&thread->totals,
                 (struct sample_counts){sampled->samples, sampled->waiting_samples},
                 estimator->sample_ns);
    }
    return profile->threads != NULL;
}

static bool add_process(struct estimator *estimator)
{
    const struct sampler *sampler = estimator->sampler;
    const struct process_record *record = &sampler->target->trace.catalog.process;
    struct profile *profile = estimator->profile;
    struct profile_process *process = profile->processes = calloc(1, sizeof *process);
    if (!process)
        return false;
    profile->process_count = 1;
    /* The process gets no run id, and a trace id of its own. Otherwise the analyzer would take the
     * samples for a part of the process's trace, or for a copy of it. */
    *process = (struct profile_process){
        .file = sampler->target->trace_path,
        .program = record->program.data,
        .host = record->host.data,
        .pid = record->pid,
        .parent_pid = record->parent_pid,
        .trace_id = record->trace_id ^ sampler->start_wall_ns,
        .clock = CLOCK_KIND_OS,
        .clock_reason = "it was sampled",
        .ticks_per_second = (double)NS_PER_S,
        .start_wall_ns = sampler->start_wall_ns,
        .duration_ns = sampler->duration_ns,
        .thread_count = (uint32_t)profile->thread_count,
        .ended = profile->ended,
        .complete = profile->complete,
        .lost_events_known = profile->lost_events_known,
        .is_summary = true,
        .is_sampled = true,
        .excerpt_reason = "",
    };
    process->arguments =
        arena_split_joined(profile->arena, record->arguments, &process->argument_count);
    add_time(&process->totals, estimator->facts[PATH_EMPTY].inclusive, estimator->sample_ns);
    return true;
}

static bool add_warnings(const struct sampler *sampler, struct profile *profile)
{
    const struct target *target = sampler->target;
    size_t unreadable = 0;
    for (size_t i = 0; i < sampler_thread_count(sampler); i++)
        unreadable += sampler_threads(sampler)[i].is_unreadable;
    const char *flaw = NULL;
    if (live_file_lost_pages())
        flaw = "a file that was cut short while it was read";
    else if (target_flags(target) & LIVE_PARTIAL)
        flaw = "a live file that had no room for all of its state";
    else if (sampler->is_damaged || unreadable)
        flaw = "a damaged live file";
    profile->complete = profile->lost_events_known = !flaw;
    bool ok = !flaw || profile_warn(profile, "%s has %s, so threads or their stacks are missing",
                                    target->title, flaw);
    if (!target->pid)
        ok &= profile_warn(profile,
                           "%s cannot be seen from here, so it is unknown which threads "
                           "run and which wait",
                           target->title);
    if (target_is_stopped(target))
        ok &= profile_warn(profile, "%s is stopped, by SIGSTOP or a debugger", target->title);
    return ok;
}

static bool fill(struct estimator *estimator)
{
    struct profile *profile = estimator->profile;
    uint32_t *path_of_row =
        add_paths(estimator) ? path_table_install(&estimator->paths, profile) : NULL;
    bool ok = path_of_row && add_threads(estimator, path_of_row) &&
              add_warnings(estimator->sampler, profile) && add_process(estimator);
    free(path_of_row);
    return ok && !arena_has_failed(profile->arena);
}

struct profile *estimate_profile(struct sampler *sampler, bool labels_apart)
{
    struct profile *profile = sampler->failed ? NULL : calloc(1, sizeof *profile);
    if (!profile)
        return NULL;
    *profile = (struct profile){.ended = ENDED_RUNNING,
                                .is_sampled = true,
                                .window_to_ns = sampler->duration_ns,
                                .arena = arena_create()};
    struct estimator estimator = {
        .sampler = sampler,
        .profile = profile,
        .labels_apart = labels_apart,
        .sample_ns = sampler->rounds ? sampler->duration_ns / sampler->rounds : 0,
        .facts = calloc(sampler->tree.count, sizeof *estimator.facts),
        .function_indexes = KEYED_TABLE_OF(uint32_t),
    };
    path_table_init(&estimator.paths);
    bool ok = profile->arena && estimator.facts && fill(&estimator);
    path_table_deinit(&estimator.paths);
    keyed_table_deinit(&estimator.function_indexes);
    free(estimator.facts);
    if (ok)
        return profile;
    profile_destroy(profile);
    return NULL;
}
