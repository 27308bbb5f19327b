/* The state of one trace while it is merged into a profile, and the steps that merge it, in their
 * order. Only merger.c and the merge_*.c files include this. The functions that return bool return
 * false without memory. */
#ifndef TOOLS_ANALYSIS_MERGE_TRACE_MERGE_H
#define TOOLS_ANALYSIS_MERGE_TRACE_MERGE_H

#include "tools/analysis/merge/merger.h"
#include "tools/analysis/merge/outside.h"

struct trace_merge {
    struct merger *merger;
    struct loaded_trace *trace;
    struct tally *tally;
    /* For each node of the tally's tree, where its path is: at first among the tally's sums, and
     * after merge_paths in the path table. Threads find their last path through it. */
    uint32_t *last_rows;
    uint32_t *total_rows;      /* the row in the path table of each path in the totals */
    struct keyed_table shares; /* struct label_share by the index of the labels */
    struct timing paid;        /* with the costs that the paths had time for */
    struct keyed_table roots;  /* of a rank's paths, by their rows; see merge_rank.c */
    struct outside outside;
    struct profile_process process;
};

/* Adds the trace's functions and labels to the profile, and makes up names for those whose records
 * are lost. */
bool merge_list_names(struct trace_merge *merge);

/* Turns the ticks of the trace's paths into times, and sets `paid`. */
bool merge_settle_paths(struct trace_merge *merge);

/* Turns running time that the CPU clocks do not bear out into waiting. */
bool merge_short_waits_of_paths(struct trace_merge *merge);

/* Adds the trace's paths to the path table, and sets the process's totals. */
bool merge_paths(struct trace_merge *merge);

/* merge_paths calls this with each path and its row in the path table, and with PATH_EMPTY for what
 * a function did on folded paths. */
bool merge_path_of_rank(struct trace_merge *merge, uint32_t row, const struct profile_path *path);

/* Adds the threads of a trace that has one process. */
bool merge_threads(struct trace_merge *merge);

/* Appends a thread of `merge->process` to the profile. Its last_path is a row of the path table,
 * until merger_finish turns that into a path. */
bool merge_list_thread(struct trace_merge *merge, struct profile_thread thread);

/* A summary does not tell which threads had which labels. Under a selection of labels, this
 * replaces all the threads of such a process by one row. */
void merge_pool_threads(struct trace_merge *merge);

/* Sets the time of the threads that call MPI. */
void merge_threads_of_rank(struct trace_merge *merge);

/* Appends `merge->process` to the profile. */
bool merge_list_process(struct trace_merge *merge);

/* For a combined summary, this takes the place of all steps after merge_paths. */
bool merge_combined(struct trace_merge *merge);

/* The calls and times of a thread, as its events and its totals give them. */
struct profile_totals merge_totals_of_thread(const struct trace_merge *merge, uint64_t id);

/* Does for a thread's totals what merge_short_waits_of_paths has done for the paths. */
void merge_short_waits_of_thread(const struct trace_merge *merge,
                                 const struct thread_record *record, struct profile_totals *totals);

/* What the events of all threads add up to. */
struct replay_totals merge_sum_of_events(const struct trace_merge *merge);

/* Returns the node where a thread stands at the end of the selection, or PATH_EMPTY. */
uint32_t merge_last_node(const struct trace_merge *merge, const struct thread_tally *thread);

#endif
