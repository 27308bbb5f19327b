/* --by-rank: one row for each rank of a job, with all its processes. Ranks wait for each other
 * inside MPI, so all take about equally long. The one that holds the others up has the most time
 * outside MPI, and the rows are ranked by that. It counts only in the threads that call MPI, since
 * a script or a thread that idles beside them holds nobody up. */
#include <inttypes.h>

#include "core/base/arithmetic.h"
#include "core/base/path.h"
#include "tools/analysis/model/path_table.h"
#include "tools/analysis/model/ranks.h"
#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/views/views.h"

/* What report->facts has for each row, by its subject. The last is for processes without a rank. */
struct rank_facts {
    const struct profile_process *first; /* NULL while it has no process */
    uint64_t processes, threads;
    struct profile_totals totals;
    struct times mpi, mpi_threads;
    uint64_t own_ns; /* the selected time outside MPI */
};

enum part {
    PART_RANK,
    PART_HOST,
    PART_PID,
    PART_PROCESSES,
    PART_THREADS,
    PART_MPI,
    PART_MPI_NET,
    PART_MPI_WAITING,
    PART_OWN,
    PART_OWN_NET,
    PART_SELECTED_OWN,
    PART_SELECTED_MPI,
    PART_SELECTED_ALL,
};

static struct rank_facts *facts_of(const struct report *report, size_t subject)
{
    return (struct rank_facts *)(void *)report->facts.data + subject;
}

static size_t count_ranks(const struct report *report)
{
    return report->facts.bytes / sizeof(struct rank_facts) - 1;
}

static void add_process(struct report *report, const struct profile_process *process,
                        size_t subject)
{
    const struct profile *profile = report->profile;
    struct rank_facts *facts = facts_of(report, subject);
    struct row *row = &report->rows[subject];
    facts->first = facts->first ? facts->first : process;
    row->sampled = facts->first->is_sampled;
    facts->processes++;
    facts->threads += count_threads(profile, process->first_thread, process->thread_count);
    add_totals(&facts->totals, process->totals);
    times_add(&facts->mpi, &process->rank.mpi);
    times_add(&facts->mpi_threads, &process->rank.mpi_threads);
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
         i++) {
        row->cpu_ns += profile->threads[i].cpu_ns;
        row->open |= profile->threads[i].last_path != PROFILE_NONE && !process->is_sampled;
    }
}

static bool make_rows(struct report *report, const struct rank_list *list)
{
    const struct profile *profile = report->profile;
    size_t bytes = (list->count + 1) * sizeof(struct rank_facts);
    if (!buffer_reserve(&report->facts, bytes) || !report_make_rows(report, list->count + 1))
        return false;
    memset(report->facts.data, 0, report->facts.bytes = bytes);
    for (size_t i = 0; i < list->count; i++)
        facts_of(report, i)->first = &profile->processes[list->first_processes[i]];
    for (size_t i = 0; i < profile->process_count; i++)
        add_process(report, &profile->processes[i],
                    list->rank_of[i] == PROFILE_NONE ? list->count : list->rank_of[i]);
    report->row_count -= !facts_of(report, list->count)->first;
    bool any_skipped = profile_has_function(profile, FUNCTION_SKIPPED);
    for (size_t i = 0; i < report->row_count; i++) {
        struct row *row = &report->rows[i];
        struct rank_facts *facts = facts_of(report, i);
        row_set_totals(row, &facts->totals, any_skipped);
        if (!facts->mpi.raw_ns)
            facts->mpi_threads = row->inclusive;
        facts->own_ns = less(selected_ns(&report->selection, &facts->mpi_threads),
                             selected_ns(&report->selection, &facts->mpi));
        row->weight = i < list->count ? facts->own_ns : 0;
    }
    return true;
}

static bool build(struct report *report)
{
    struct rank_list list;
    bool is_built = rank_list_init(&list, report->profile) &&
                    (list.count ? make_rows(report, &list) : report_refuse(report, NO_RANKS));
    rank_list_deinit(&list);
    return is_built;
}

static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    const struct rank_facts *facts = facts_of(report, row->subject);
    const uint64_t numbers[] = {
        [PART_PID] = facts->first->pid,
        [PART_PROCESSES] = facts->processes,
        [PART_THREADS] = facts->threads,
        [PART_MPI] = facts->mpi.raw_ns,
        [PART_MPI_NET] = facts->mpi.net_ns,
        [PART_MPI_WAITING] = facts->mpi.waiting_ns,
        [PART_OWN] = less(facts->mpi_threads.raw_ns, facts->mpi.raw_ns),
        [PART_OWN_NET] = less(facts->mpi_threads.net_ns, facts->mpi.net_ns),
        [PART_SELECTED_OWN] = facts->own_ns,
        [PART_SELECTED_MPI] = selected_ns(&report->selection, &facts->mpi),
        [PART_SELECTED_ALL] = selected_ns(&report->selection, &row->inclusive),
    };
    if (part == PART_RANK)
        return value_of_rank(facts->first);
    if (part == PART_HOST)
        return value_text(facts->first->host);
    bool is_of_mpi = part == PART_SELECTED_MPI || (part >= PART_MPI && part <= PART_MPI_WAITING);
    if ((is_of_mpi && !facts->mpi.raw_ns) || (part >= PART_MPI && !report->has_clock))
        return value_text(NULL);
    return value_integer(numbers[part]);
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    const struct rank_facts *facts = facts_of(report, row->subject);
    if (facts->first->rank.exists)
        append_format(out, "%" PRIu64, facts->first->rank.number);
    else
        append_format(out, "(no rank) %s", path_base_name(facts->first->program));
    if (facts->first->host[0])
        append_format(out, " on %s", facts->first->host);
    if (facts->processes > 1)
        append_format(out, ", %" PRIu64 " processes", facts->processes);
}

static void put_remark(struct report *report, bool is_above, struct buffer *out)
{
    size_t count = count_ranks(report);
    const struct rank_facts *most = facts_of(report, 0);
    double sum_ns = 0;
    bool has_mpi = false;
    for (const struct rank_facts *facts = most; facts < facts_of(report, count); facts++) {
        most = facts->own_ns > most->own_ns ? facts : most;
        sum_ns += (double)facts->own_ns;
        has_mpi |= facts->mpi.raw_ns != 0;
    }
    if (is_above)
        append_format(out, "%zu rank%s:", count, count == 1 ? "" : "s");
    else if (!has_mpi)
        append(out, "No calls of MPI were recorded. A linked program needs TRACE_LIBRARY_CALLS=1, "
                    "and a library that makes them needs --module.");
    else if (count > 1 && sum_ns > 0)
        append_format(out,
                      "Rank %" PRIu64 " has the most time outside MPI, %.0f%% above the mean; "
                      "--imbalance shows in which functions.",
                      most->first->rank.number,
                      100 * ((double)most->own_ns * (double)count / sum_ns) - 100);
}

static const struct field IDENTITY_FIELDS[] = {
    {"rank", get_part, PART_RANK, NULL},       {"host", get_part, PART_HOST, NULL},
    {"pid", get_part, PART_PID, NULL},         {"processes", get_part, PART_PROCESSES, NULL},
    {"threads", get_part, PART_THREADS, NULL}, {0},
};

static const struct field MPI_FIELDS[] = {
    {"mpi_ns", get_part, PART_MPI, NULL},
    {"mpi_net_ns", get_part, PART_MPI_NET, NULL},
    {"mpi_waiting_ns", get_part, PART_MPI_WAITING, NULL},
    {"outside_mpi_ns", get_part, PART_OWN, NULL},
    {"outside_mpi_net_ns", get_part, PART_OWN_NET, NULL},
    {0},
};

static const struct field COLUMNS[] = {
    {"outside MPI_ns", get_part, PART_SELECTED_OWN, NULL},
    {"in MPI_ns", get_part, PART_SELECTED_MPI, NULL},
    {"time_ns", get_part, PART_SELECTED_ALL, NULL},
    {"waiting_ns", field_time, IN_ROW(inclusive.waiting_ns), NULL},
    {"calls", field_calls, IN_ROW(calls), NULL},
    {0},
};

const struct view VIEW_BY_RANK = {
    .name = "by-rank",
    .help = "each rank of an MPI or Slurm job, and its time in MPI",
    .row_noun = "rank",
    .rows_noun = "ranks",
    .shape = SHAPE_EXECUTION,
    .columns = COLUMNS,
    .fields = {IDENTITY_FIELDS, TIME_FIELDS, EXECUTION_FIELDS, MPI_FIELDS},
    .build = build,
    .put_label = put_label,
    .put_remark = put_remark,
};
