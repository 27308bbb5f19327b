#include "tools/ctl/measure/sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/ctl/measure/stack_copy.h"
#include "tools/platform/clock.h"

/* Asking the kernel whether a thread runs costs a hundred times as much as reading its stack. So
 * threads whose stacks have not moved take turns, and keep their last answer in between. */
enum { IDLE_CHECKS_PER_ROUND = 16 };

struct record {
    const struct live_thread *live;
    uint32_t id; /* of the thread that had it in the latest round */
    uint32_t thread, stack;
    uint64_t state, digest;
};

struct sampler {
    struct sample_source source;
    struct target *target;
    struct names *names;
    uint32_t process;          /* its index in the samples, which may have others */
    struct keyed_table labels; /* the id in the samples of each of its sets of labels */
    bool is_one_look;
    uint64_t earlier_round_ns, round_ns;
    bool is_damaged;

    struct buffer records; /* what it remembers of each live_thread */
    uint64_t latest_record;
    size_t next_idle_check;
    /* In a nested pid namespace, a thread knows itself by another id than we do. Each table leads
     * from one kind of id to the other. */
    struct keyed_table own_ids, outer_ids;
    uint64_t ids_round;
    struct stack_copy copy;
    bool failed; /* memory has run out at some time */
};

/* The process adds thread records at the head of its list and never removes them, so the new ones
 * are those before the previous head. */
static void find_new_records(struct sampler *sampler)
{
    struct live_file *file = &sampler->target->live;
    uint64_t first = file->current->first_thread;
    struct buffer offsets = {0};
    sampler->is_damaged |= !live_file_list(file, first, sampler->latest_record,
                                           offsetof(struct live_thread, next), &offsets);
    for (struct cursor list = cursor_over(buffer_span(&offsets)); list.left;) {
        const struct live_thread *live =
            live_file_at(file, cursor_fixed(&list, sizeof(uint64_t)), sizeof *live);
        sampler->is_damaged |= !live;
        if (live)
            buffer_put(&sampler->records, &(struct record){.live = live}, sizeof(struct record));
    }
    sampler->failed |= offsets.failed;
    buffer_deinit(&offsets);
    sampler->latest_record = first;
}

static void match_ids(struct sampler *sampler)
{
    struct buffer tasks = {0};
    proc_list_threads(sampler->target->pid, &tasks);
    for (size_t i = 0; i < id_count(&tasks); i++) {
        pid_t outer = ids_in(&tasks)[i];
        pid_t *own = keyed_table_put(&sampler->own_ids, KEY_OF_ID((uint64_t)outer));
        struct proc_status status;
        if (own && !*own && proc_read_status(outer, &status))
            *own = status.own_id;
        pid_t *kept = own ? keyed_table_put(&sampler->outer_ids, KEY_OF_ID((uint64_t)*own)) : NULL;
        sampler->failed |= !kept;
        if (kept)
            *kept = outer;
    }
    buffer_deinit(&tasks);
}

/* Returns the id by which we see a thread, or 0 if there is no such thread. */
static pid_t outer_id(struct sampler *sampler, uint64_t own_id)
{
    if (!sampler->target->is_nested)
        return (pid_t)own_id;
    const pid_t *outer = keyed_table_find(&sampler->outer_ids, KEY_OF_ID(own_id));
    if (!outer || sampler->ids_round != sampler->source.rounds + 1) {
        sampler->ids_round = sampler->source.rounds + 1;
        match_ids(sampler);
        outer = keyed_table_find(&sampler->outer_ids, KEY_OF_ID(own_id));
    }
    return outer ? *outer : 0;
}

static void check_state(const struct sampler *sampler, struct seen_thread *thread)
{
    struct proc_stat stat;
    if (!sampler->target->pid)
        return;
    thread->has_ended = !proc_read_thread(sampler->target->pid, (pid_t)thread->os_id, &stat) ||
                        stat.state == 'Z' || stat.state == 'X';
    if (thread->has_ended)
        return;
    thread->letter = stat.state;
    snprintf(thread->name, sizeof thread->name, "%s", stat.name);
}

static void check_thread(const struct sampler *sampler, const struct live_thread *live,
                         struct seen_thread *thread)
{
    check_state(sampler, thread);
    if (live->given_name[0])
        snprintf(thread->name, sizeof thread->name, "%.*s", LIVE_GIVEN_NAME_BYTES,
                 live->given_name);
}

static bool add_thread(struct sampler *sampler, struct record *record, uint32_t id)
{
    struct samples *samples = sampler->source.samples;
    *record = (struct record){record->live, id, .thread = samples_thread_count(samples)};
    if (!samples_add_thread(samples, sampler->process,
                            (uint64_t)outer_id(sampler, record->live->os_id),
                            sampler->earlier_round_ns))
        return false;
    memcpy(samples_thread(samples, record->thread)->name, record->live->name, LIVE_NAME_BYTES);
    return true;
}

static uint32_t stack_of_copy(struct sampler *sampler, uint32_t labels)
{
    struct samples *samples = sampler->source.samples;
    const struct copied_frame *frames = stack_copy_frames(&sampler->copy);
    size_t depth = stack_copy_sound_count(&sampler->copy, sampler->names);
    uint32_t *id = labels && depth ? keyed_table_put(&sampler->labels, KEY_OF_ID(labels)) : NULL;
    sampler->failed |= labels && depth && !id;
    if (id && !*id)
        *id = (uint32_t)samples->labels.count + 1;
    uint32_t stack =
        id ? samples_labels(samples, *id, names_labels(sampler->names, labels)) : PATH_EMPTY;
    for (size_t i = 0; i < depth; i++)
        stack =
            samples_push(samples, stack, names_frame(sampler->names, frames[i].function, samples));
    return stack;
}

/* A sample stands for the time since the round before. */
static void add_sample(struct sampler *sampler, uint32_t index, uint32_t stack)
{
    const struct seen_thread *thread = samples_thread(sampler->source.samples, index);
    bool is_waiting = thread->letter && thread->letter != 'R';
    samples_add(sampler->source.samples, index,
                (struct stretch){sampler->round_ns - thread->until_ns, stack,
                                 is_waiting ? STATE_WAITING : STATE_RUNNING});
}

static void sample_record(struct sampler *sampler, struct record *record, bool is_its_turn)
{
    const struct live_thread *live = record->live;
    uint32_t id = live->id;
    if (!id || live->flags & THREAD_ENDED)
        return;
    uint32_t armings = sampler->target->live.current->armings;
    bool is_stale = armings && live->armings != armings;
    bool is_readable = stack_copy_take(&sampler->copy, &sampler->target->live, live);
    uint32_t labels = live->labels & LIMIT_ID;
    bool is_new = id != record->id;
    if (live->id != id || (is_new && !add_thread(sampler, record, id)))
        return;
    struct seen_thread *thread = samples_thread(sampler->source.samples, record->thread);
    if (thread->has_ended)
        return;
    uint64_t digest = chunk_hash(buffer_span(&sampler->copy.frames)) + sampler->copy.steady_count +
                      (sampler->copy.firm_count << 16) + ((uint64_t)labels << 24) +
                      ((uint64_t)sampler->names->generation << 48);
    digest = is_stale ? 0 : digest;
    bool has_moved = is_new || digest != record->digest;
    if (has_moved || is_its_turn || sampler->copy.state != record->state)
        check_thread(sampler, live, thread);
    record->state = sampler->copy.state;
    record->digest = digest;
    sampler->is_damaged |= !is_readable;
    if (has_moved)
        record->stack = is_stale ? samples_unknown_stack(sampler->source.samples)
                                 : stack_of_copy(sampler, labels);
    if (!thread->has_ended)
        add_sample(sampler, record->thread, record->stack);
}

static enum sampling_end take_round(struct sample_source *source)
{
    struct sampler *sampler = (struct sampler *)source;
    if (!target_is_alive(sampler->target) || (live_file_lost_pages() && !sampler->is_one_look))
        return SAMPLING_GONE;
    if (target_flags(sampler->target) & LIVE_DORMANT)
        return SAMPLING_DORMANT;
    sampler->earlier_round_ns = sampler->round_ns;
    sampler->round_ns = source->round_ns;
    names_update(sampler->names);
    find_new_records(sampler);
    struct record *records = (void *)sampler->records.data;
    size_t count = sampler->records.bytes / sizeof *records;
    size_t turn = count ? sampler->next_idle_check % count : 0;
    for (size_t i = 0; i < count && !source->samples->failed; i++)
        sample_record(sampler, &records[i],
                      (i >= turn ? i - turn : i + count - turn) < IDLE_CHECKS_PER_ROUND);
    sampler->next_idle_check = turn + IDLE_CHECKS_PER_ROUND;
    source->samples->failed |= sampler->failed || sampler->records.failed ||
                               sampler->copy.frames.failed || sampler->names->failed;
    return SAMPLING_DONE;
}

static void add_untraced_threads(struct sampler *sampler)
{
    const struct target *target = sampler->target;
    struct samples *samples = sampler->source.samples;
    struct keyed_table known = KEYED_TABLE_OF(bool);
    for (uint32_t i = 0; i < samples_thread_count(samples); i++)
        samples->failed |= !keyed_table_put(&known, KEY_OF_ID(samples_thread(samples, i)->os_id));
    struct buffer tasks = {0};
    if (target->pid)
        proc_list_threads(target->pid, &tasks);
    for (size_t i = 0; i < id_count(&tasks); i++) {
        pid_t id = ids_in(&tasks)[i];
        uint32_t index = samples_thread_count(samples);
        if (id == target->writer || keyed_table_find(&known, KEY_OF_ID((uint64_t)id)) ||
            !samples_add_thread(samples, sampler->process, (uint64_t)id, sampler->round_ns))
            continue;
        struct seen_thread *thread = samples_thread(samples, index);
        thread->is_untraced = true;
        check_state(sampler, thread);
        if (target->live.current->armings && !thread->has_ended)
            add_sample(sampler, index, samples_unknown_stack(samples));
    }
    samples->failed |= tasks.failed;
    buffer_deinit(&tasks);
    keyed_table_deinit(&known);
}

static void add_notes(const struct sampler *sampler)
{
    const struct target *target = sampler->target;
    struct samples *samples = sampler->source.samples;
    if (live_file_lost_pages())
        samples->loss = "it has a file that was cut short while it was read, so threads or their "
                        "stacks are missing";
    else if (target_flags(target) & LIVE_PARTIAL)
        samples->loss = "its live file had no room for all of its state, so threads or their "
                        "stacks are missing";
    else if (sampler->is_damaged)
        samples->loss = "it has a damaged live file, so threads or their stacks are missing";
    if (!target->pid)
        samples_note(
            samples,
            "it cannot be seen from here, so it is unknown which threads run and which wait");
    if (target_is_stopped(target))
        samples_note(samples, "it is stopped, by SIGSTOP or a debugger");
}

/* A thread that the latest round did not see has ended. */
static void settle(struct sample_source *source)
{
    struct sampler *sampler = (struct sampler *)source;
    uint64_t latest_round_ns = sampler->round_ns;
    sampler->round_ns = now_ns();
    for (uint32_t i = 0; i < samples_thread_count(source->samples); i++) {
        struct seen_thread *thread = samples_thread(source->samples, i);
        if (thread->process != sampler->process)
            continue;
        thread->has_ended |= thread->until_ns < latest_round_ns;
        if (!thread->has_ended)
            add_sample(sampler, i, thread->latest.stack);
    }
    if (sampler->is_one_look)
        add_untraced_threads(sampler);
    add_notes(sampler);
}

static void destroy(struct sample_source *source)
{
    struct sampler *sampler = (struct sampler *)source;
    names_forget_samples(sampler->names);
    buffer_deinit(&sampler->records);
    buffer_deinit(&sampler->copy.frames);
    keyed_table_deinit(&sampler->labels);
    keyed_table_deinit(&sampler->own_ids);
    keyed_table_deinit(&sampler->outer_ids);
    free(sampler);
}

struct sample_source *sampler_create(struct names *names, struct samples *samples, bool is_one_look)
{
    const struct process_record *record = &names->target->trace.catalog.process;
    uint64_t now = now_ns();
    struct sampler *sampler = samples_add_process(samples, record->pid, record->parent_pid, now)
                                  ? malloc(sizeof *sampler)
                                  : NULL;
    if (!sampler)
        return NULL;
    uint32_t process = samples_process_count(samples) - 1;
    samples_describe_process(samples, process, record->program, record->arguments);
    samples->method = "through its live file";
    *sampler = (struct sampler){
        .source = {.samples = samples,
                   .take_round = take_round,
                   .settle = settle,
                   .destroy = destroy},
        .target = names->target,
        .names = names,
        .process = process,
        .labels = KEYED_TABLE_OF(uint32_t),
        .is_one_look = is_one_look,
        .round_ns = now,
        .own_ids = KEYED_TABLE_OF(pid_t),
        .outer_ids = KEYED_TABLE_OF(pid_t),
    };
    return &sampler->source;
}
