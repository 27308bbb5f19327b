#include "tools/analysis/report/execution.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "tools/analysis/report/fields.h"

enum process_part { PART_PID, PART_PARENT_PID, PART_TRACE, PART_THREADS };

void row_set_totals(struct row *row, const struct profile_totals *totals, bool any_skipped)
{
    row->lower_bound = any_skipped;
    row->calls = totals->calls;
    row->untimed_calls = totals->untimed_calls;
    row->inclusive = row->exclusive = times_of_totals(totals);
}

bool make_process_rows(struct report *report)
{
    const struct profile *profile = report->profile;
    if (!report_make_rows(report, profile->process_count))
        return false;
    bool any_skipped = profile_has_function(profile, FUNCTION_SKIPPED);
    for (size_t i = 0; i < profile->process_count; i++) {
        report->rows[i].name = path_base_name(profile->processes[i].program);
        report->rows[i].sampled = profile->processes[i].is_sampled;
        row_set_totals(&report->rows[i], &profile->processes[i].totals, any_skipped);
    }
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct profile_thread *thread = &profile->threads[i];
        report->rows[thread->process].cpu_ns += thread->cpu_ns;
        report->rows[thread->process].open |= thread->last_path != PROFILE_NONE;
    }
    return true;
}

/* Slurm gives the rank 0 to every program of a batch script, where it tells nothing. */
bool shows_rank(const struct profile *profile, const struct profile_process *process)
{
    const struct process_rank *rank = &process->rank;
    return rank->exists && (rank->number || rank->count > 1 || profile->processes[0].rank.number ||
                            profile->processes[profile->process_count - 1].rank.number);
}

void put_rank_prefix(const struct profile *profile, uint32_t process, struct buffer *out)
{
    if (shows_rank(profile, &profile->processes[process]))
        append_format(out, "rank %" PRIu64 ": ", profile->processes[process].rank.number);
}

struct value value_of_rank(const struct profile_process *process)
{
    return process->rank.exists ? value_integer(process->rank.number) : value_text(NULL);
}

void put_thread_label(const struct profile *profile, uint32_t index, struct buffer *out)
{
    const struct profile_thread *thread = &profile->threads[index];
    put_rank_prefix(profile, thread->process, out);
    append(out, thread->name[0] ? thread->name : "(unnamed)");
    if (thread->members > 1)
        append_format(out, " [%" PRIu64 " ended threads", thread->members);
    else if (thread->os_id)
        append_format(out, " [%" PRIu64, thread->os_id);
    else
        return;
    const struct profile_process *process = &profile->processes[thread->process];
    if (profile->process_count > 1 && !shows_rank(profile, process))
        append_format(out, " of process %" PRIu64, process->pid);
    append(out, "]");
}

uint64_t count_threads(const struct profile *profile, size_t first, size_t count)
{
    uint64_t threads = 0;
    for (size_t i = first; i < first + count; i++)
        threads += profile->threads[i].members > 1 ? profile->threads[i].members : 1;
    return threads;
}

const char *ending_name(enum profile_ending ending)
{
    static const char *const NAMES[] = {[ENDED_EXIT] = "exit",
                                        [ENDED_RUNNING] = "running",
                                        [ENDED_ABRUPT] = "abrupt",
                                        [ENDED_UNKNOWN] = "unknown"};
    return NAMES[ending];
}

static struct value get_process_part(struct report *report, const struct row *row, size_t part)
{
    const struct profile_process *process = &report->profile->processes[row->subject];
    switch (part) {
    case PART_PID:
        return value_unless_zero(process->pid);
    case PART_PARENT_PID:
        return value_unless_zero(process->parent_pid);
    case PART_TRACE:
        return value_text(process->file);
    default:
        return value_integer(
            count_threads(report->profile, process->first_thread, process->thread_count));
    }
}

static struct value get_cpu_time(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_unless_zero(row->cpu_ns);
}

static struct value get_rank(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_of_rank(&report->profile->processes[row->subject]);
}

const struct field RANK_FIELDS[] = {{"rank", get_rank, 0, NULL}, {0}};

const struct field PROCESS_FIELDS[] = {
    {"process", field_name, 0, NULL},
    {"pid", get_process_part, PART_PID, NULL},
    {"parent_pid", get_process_part, PART_PARENT_PID, NULL},
    {"trace", get_process_part, PART_TRACE, NULL},
    {"threads", get_process_part, PART_THREADS, NULL},
    {0},
};

const struct field EXECUTION_FIELDS[] = {
    {"cpu_ns", get_cpu_time, 0, NULL},
    {"lower_bound", field_flag, IN_ROW(lower_bound), NULL},
    {"open", field_flag, IN_ROW(open), NULL},
    {0},
};
