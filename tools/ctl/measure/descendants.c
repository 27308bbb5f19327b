#include "tools/ctl/measure/descendants.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/merge/load.h"
#include "tools/analysis/merge/summary_writer.h"
#include "tools/ctl/measure/sampler.h"
#include "tools/ctl/process/family.h"
#include "tools/platform/system.h"

static void remove_descendant(struct descendant **link)
{
    struct descendant *gone = *link;
    *link = gone->next;
    intervals_deinit(&gone->intervals);
    names_deinit(&gone->names);
    target_close(&gone->target);
    free(gone);
}

static void omit(struct descendants *descendants, pid_t pid, const char *problem)
{
    append(&descendants->omission, descendants->omission.bytes ? "; " : "--children leaves out: ");
    if (problem)
        append(&descendants->omission, problem);
    else
        append_format(&descendants->omission, "process %d is not being traced", pid);
    descendants->failures += problem != NULL;
}

static struct descendant *open_descendant(struct descendants *descendants, pid_t pid,
                                          uint64_t timeout_ns)
{
    struct descendant *new = calloc(1, sizeof *new);
    if (!new) {
        omit(descendants, pid, "out of memory");
        return NULL;
    }
    if (!target_open_pid(&new->target, pid)) {
        if (new->target.pid)
            omit(descendants, pid, new->target.writer ? new->target.problem : NULL);
        target_close(&new->target);
        free(new);
        return NULL;
    }
    new->target.is_descendant = true;
    names_init(&new->names, &new->target);
    intervals_init(&new->intervals, &new->target, timeout_ns);
    return new;
}

void descendants_update(struct descendants *descendants, pid_t pid, uint64_t timeout_ns)
{
    for (struct descendant **link = &descendants->first; *link;)
        if (target_is_alive(&(*link)->target))
            link = &(*link)->next;
        else
            remove_descendant(link);
    descendants->omission.bytes = descendants->failures = 0;
    struct buffer family = {0};
    if (pid)
        family_list(pid, &family);
    else
        append(&descendants->omission, "--children cannot see into that pid namespace");
    for (size_t i = 1; i < id_count(&family); i++) {
        struct descendant **link = &descendants->first;
        while (*link && (*link)->target.pid != ids_in(&family)[i])
            link = &(*link)->next;
        if (!*link)
            *link = open_descendant(descendants, ids_in(&family)[i], timeout_ns);
    }
    buffer_deinit(&family);
}

void descendants_deinit(struct descendants *descendants)
{
    while (descendants->first)
        remove_descendant(&descendants->first);
    buffer_deinit(&descendants->omission);
}

struct joint_source {
    struct sample_source source;
    struct sample_source *own;
    struct descendants *descendants;
};

/* The sampling ends with the first process. A descendant that is gone or dormant adds nothing. */
static enum sampling_end take_round(struct sample_source *source)
{
    struct joint_source *joint = (struct joint_source *)source;
    for (struct descendant *one = joint->descendants->first; one; one = one->next) {
        one->source->rounds = source->rounds;
        if (one->source->take_round(one->source) == SAMPLING_DORMANT)
            samples_note(source->samples, "%s is dormant, and is left out", one->target.title);
    }
    joint->own->rounds = source->rounds;
    return joint->own->take_round(joint->own);
}

static void settle(struct sample_source *source)
{
    struct joint_source *joint = (struct joint_source *)source;
    joint->own->settle(joint->own);
    for (struct descendant *one = joint->descendants->first; one; one = one->next)
        if (target_is_alive(&one->target))
            one->source->settle(one->source);
}

static void destroy(struct sample_source *source)
{
    struct joint_source *joint = (struct joint_source *)source;
    joint->own->destroy(joint->own);
    for (struct descendant *one = joint->descendants->first; one && one->source; one = one->next)
        one->source->destroy(one->source);
    free(joint);
}

struct sample_source *descendants_sample(struct descendants *descendants, struct sample_source *own,
                                         bool is_one_look)
{
    struct joint_source *joint = malloc(sizeof *joint);
    if (!joint) {
        own->destroy(own);
        return NULL;
    }
    *joint = (struct joint_source){
        {own->samples, take_round, .settle = settle, .destroy = destroy}, own, descendants};
    if (descendants->omission.bytes)
        samples_note(own->samples, "%s", terminated(&descendants->omission));
    for (struct descendant *one = descendants->first; one; one = one->next) {
        one->source = sampler_create(&one->names, own->samples, is_one_look);
        if (!one->source) {
            destroy(&joint->source);
            return NULL;
        }
    }
    return &joint->source;
}

void descendants_begin_intervals(struct descendants *descendants)
{
    for (struct descendant *one = descendants->first; one; one = one->next)
        one->is_in_interval = one->is_in_interval || intervals_begin(&one->intervals);
}

/* Profiles add up by way of their summaries. Returns the descriptor of one, or -1. */
static int keep_as_summary(struct profile *profile)
{
    struct buffer summary = {0};
    profile_write_summary(profile, &summary);
    int file = summary.failed ? -1 : system_create_scratch();
    if (file >= 0 && regular_file_write(file, 0, buffer_span(&summary)) != 0) {
        close(file);
        file = -1;
    }
    buffer_deinit(&summary);
    profile_destroy(profile);
    return file;
}

struct summary {
    int file;
    struct descriptor_name name;
};

static struct profile *load_summaries(struct summary *summaries, size_t count)
{
    const char **names = (const char **)calloc(count, sizeof *names);
    bool has_all = names != NULL;
    for (size_t i = 0; has_all && i < count; i++) {
        summaries[i].name = system_name_of(summaries[i].file);
        names[i] = summaries[i].name.text;
        has_all = summaries[i].file >= 0;
    }
    struct profile_error error;
    struct profile *sum = has_all ? profile_load(names, count, NULL, &error) : NULL;
    for (size_t i = 0; i < count; i++)
        if (summaries[i].file >= 0)
            close(summaries[i].file);
    free((void *)names);
    return sum;
}

/* The loader would warn that each process still runs, so the warnings are those of the parts. */
static void note_warnings(const struct profile *profile, struct buffer *warnings)
{
    for (size_t i = 0; i < profile->warning_count; i++)
        buffer_put(warnings, profile->warnings[i], strlen(profile->warnings[i]) + 1);
}

struct profile *descendants_add_intervals(struct descendants *descendants, struct profile *own)
{
    struct buffer summaries = {0}, warnings = {0};
    note_warnings(own, &warnings);
    buffer_put(&summaries, &(struct summary){.file = keep_as_summary(own)}, sizeof(struct summary));
    if (descendants->omission.bytes)
        append_format(&warnings, "%s%c", terminated(&descendants->omission), 0);
    for (struct descendant *one = descendants->first; one; one = one->next) {
        bool goes_on = one->is_in_interval && target_mode(&one->target) == one->intervals.mode;
        struct profile *profile = goes_on ? intervals_next(&one->intervals) : NULL;
        one->is_in_interval = profile != NULL;
        if (!profile) {
            append_format(&warnings, "%s is missing from this table%c", one->target.title, 0);
            continue;
        }
        note_warnings(profile, &warnings);
        buffer_put(&summaries, &(struct summary){.file = keep_as_summary(profile)},
                   sizeof(struct summary));
    }
    struct profile *sum =
        summaries.failed
            ? NULL
            : load_summaries((void *)summaries.data, summaries.bytes / sizeof(struct summary));
    if (sum)
        sum->warning_count = 0;
    for (size_t at = 0; sum && at < warnings.bytes; at += strlen((char *)warnings.data + at) + 1)
        profile_warn(sum, "%s", (const char *)warnings.data + at);
    buffer_deinit(&summaries);
    buffer_deinit(&warnings);
    return sum;
}
