#include "tools/ctl/measure/sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/ctl/process/waiting.h"

/* Asking the kernel whether a thread runs costs a hundred times as much as reading its stack. So
 * threads whose stacks have not moved take turns, and keep their last answer in between. */
enum { IDLE_CHECKS_PER_ROUND = 16 };

struct record {
    const struct live_thread *live;
    uint32_t id; /* of the thread that had it in the latest round */
    uint32_t thread;
    uint64_t state, digest;
};

void sampler_init(struct sampler *sampler, struct names *names)
{
    *sampler = (struct sampler){
        .target = names->target,
        .names = names,
        .start_wall_ns = now_since_1970_ns(),
        .own_ids = KEYED_TABLE_OF(pid_t),
        .outer_ids = KEYED_TABLE_OF(pid_t),
    };
    sampler->failed = !path_tree_init(&sampler->tree);
}

void sampler_deinit(struct sampler *sampler)
{
    path_tree_deinit(&sampler->tree);
    buffer_deinit(&sampler->counts);
    buffer_deinit(&sampler->threads);
    buffer_deinit(&sampler->records);
    buffer_deinit(&sampler->copy.frames);
    keyed_table_deinit(&sampler->own_ids);
    keyed_table_deinit(&sampler->outer_ids);
}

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
    if (!outer || sampler->ids_round != sampler->rounds + 1) {
        sampler->ids_round = sampler->rounds + 1;
        match_ids(sampler);
        outer = keyed_table_find(&sampler->outer_ids, KEY_OF_ID(own_id));
    }
    return outer ? *outer : 0;
}

static void check_state(const struct sampler *sampler, struct sampled_thread *thread)
{
    struct proc_stat stat;
    if (!sampler->target->pid)
        return;
    thread->is_gone = !proc_read_thread(sampler->target->pid, thread->os_id, &stat) ||
                      stat.state == 'Z' || stat.state == 'X';
    if (thread->is_gone)
        return;
    thread->state = stat.state;
    memcpy(thread->name, stat.name, sizeof stat.name);
}

static void check_thread(const struct sampler *sampler, const struct live_thread *live,
                         struct sampled_thread *thread)
{
    check_state(sampler, thread);
    if (live->given_name[0])
        snprintf(thread->name, sizeof thread->name, "%.*s", LIVE_GIVEN_NAME_BYTES,
                 live->given_name);
}

static bool add_thread(struct sampler *sampler, struct record *record, uint32_t id)
{
    struct sampled_thread thread = {.os_id = outer_id(sampler, record->live->os_id)};
    memcpy(thread.name, record->live->name, LIVE_NAME_BYTES);
    *record = (struct record){record->live, id, .thread = (uint32_t)sampler_thread_count(sampler)};
    buffer_put(&sampler->threads, &thread, sizeof thread);
    sampler->failed |= sampler->threads.failed;
    return !sampler->failed;
}

static uint32_t child_of(struct sampler *sampler, uint32_t parent, uint32_t frame)
{
    uint32_t node = path_tree_child(&sampler->tree, parent, frame);
    sampler->failed |= node == PATH_EMPTY;
    return node;
}

static uint32_t node_of_copy(struct sampler *sampler, uint32_t labels)
{
    const struct copied_frame *frames = stack_copy_frames(&sampler->copy);
    size_t depth = stack_copy_sound_count(&sampler->copy, sampler->names);
    uint32_t node =
        labels ? child_of(sampler, PATH_EMPTY, path_frame_of_labels(labels)) : PATH_EMPTY;
    for (size_t i = 0; i < depth && !sampler->failed; i++)
        node = child_of(sampler, node, 2 * names_function(sampler->names, frames[i].function));
    return node;
}

static uint32_t node_of_missing_frames(struct sampler *sampler)
{
    return child_of(sampler, PATH_EMPTY, 2 * names_missing_frames(sampler->names));
}

static void count_sample(struct sampler *sampler, struct sampled_thread *thread)
{
    bool is_waiting = thread->state && !thread_is_running(thread);
    if (sampler->tree.details[thread->node].depth == 0 || (is_waiting && sampler->only_running))
        return;
    const struct sample_counts none = {0};
    while (sampler->counts.bytes / sizeof none <= thread->node && !sampler->counts.failed)
        buffer_put(&sampler->counts, &none, sizeof none);
    if (sampler->counts.failed)
        return;
    struct sample_counts *counts =
        (struct sample_counts *)(void *)sampler->counts.data + thread->node;
    counts->samples++;
    counts->waiting_samples += is_waiting;
    thread->samples++;
    thread->waiting_samples += is_waiting;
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
    struct sampled_thread *thread = &sampler_threads(sampler)[record->thread];
    if (thread->is_gone)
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
    thread->is_unreadable |= !is_readable;
    if (has_moved)
        thread->node = is_stale ? node_of_missing_frames(sampler) : node_of_copy(sampler, labels);
    if (!thread->is_gone)
        count_sample(sampler, thread);
}

void sampler_take_round(struct sampler *sampler)
{
    names_update(sampler->names);
    find_new_records(sampler);
    struct record *records = (void *)sampler->records.data;
    size_t count = sampler->records.bytes / sizeof *records;
    size_t turn = count ? sampler->next_idle_check % count : 0;
    for (size_t i = 0; i < count && !sampler->failed; i++)
        sample_record(sampler, &records[i],
                      (i >= turn ? i - turn : i + count - turn) < IDLE_CHECKS_PER_ROUND);
    sampler->next_idle_check = turn + IDLE_CHECKS_PER_ROUND;
    sampler->rounds++;
    sampler->failed |= sampler->records.failed || sampler->counts.failed ||
                       sampler->copy.frames.failed || sampler->names->failed;
}

/* Each round comes at a random moment of its period, so that it cannot keep step with the program.
 * Periods that were missed stay missed: rounds in quick succession would all see the same. */
enum sampling_end sampler_run(struct sampler *sampler, uint64_t duration_ns, uint32_t rate)
{
    uint64_t period_ns = NS_PER_S / rate, start_ns = now_ns();
    uint64_t end_ns = time_after(start_ns, duration_ns);
    unsigned short seed[3] = {(unsigned short)start_ns, (unsigned short)(start_ns >> 16)};
    enum sampling_end end = SAMPLING_DONE;
    for (uint64_t period = 1; end == SAMPLING_DONE && !sampler->failed; period++) {
        if (!target_is_alive(sampler->target) || live_file_lost_pages()) {
            end = SAMPLING_GONE;
        } else if (target_flags(sampler->target) & LIVE_DORMANT) {
            end = SAMPLING_DORMANT;
        } else {
            sampler_take_round(sampler);
            uint64_t present = (now_ns() - start_ns) / period_ns;
            period = present > period ? present : period;
            uint64_t due_ns = start_ns + period * period_ns + (uint64_t)nrand48(seed) % period_ns;
            if (!sleep_until(due_ns < end_ns ? due_ns : end_ns))
                end = SAMPLING_INTERRUPTED;
            if (due_ns >= end_ns)
                break;
        }
    }
    sampler->duration_ns += now_ns() - start_ns;
    return end;
}

void sampler_add_untraced_threads(struct sampler *sampler)
{
    const struct target *target = sampler->target;
    struct keyed_table known = KEYED_TABLE_OF(bool);
    for (size_t i = 0; i < sampler_thread_count(sampler); i++)
        sampler->failed |=
            !keyed_table_put(&known, KEY_OF_ID((uint64_t)sampler_threads(sampler)[i].os_id));
    struct buffer tasks = {0};
    if (target->pid)
        proc_list_threads(target->pid, &tasks);
    for (size_t i = 0; i < id_count(&tasks); i++) {
        struct sampled_thread thread = {.os_id = ids_in(&tasks)[i], .is_untraced = true};
        if (thread.os_id == target->writer ||
            keyed_table_find(&known, KEY_OF_ID((uint64_t)thread.os_id)))
            continue;
        check_state(sampler, &thread);
        if (target->live.current->armings && !thread.is_gone) {
            thread.node = node_of_missing_frames(sampler);
            count_sample(sampler, &thread);
        }
        buffer_put(&sampler->threads, &thread, sizeof thread);
    }
    sampler->failed |= tasks.failed || sampler->threads.failed;
    buffer_deinit(&tasks);
    keyed_table_deinit(&known);
}
