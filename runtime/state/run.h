/* The run that this process belongs to: a process and all that it starts, or all ranks of a job.
 *
 * The run's first trace has a record that all its processes map. There they say what the trace of
 * a single process cannot: that one of them went unrecorded, and which patterns have matched. Any
 * thread with signals blocked. */
#ifndef RUNTIME_STATE_RUN_H
#define RUNTIME_STATE_RUN_H

#include "core/format/chunk.h"
#include "core/format/records.h"

/* Once, after the settings have been read. trace-ctl attach names the run to join, or 0 for a new
 * one. Any other process inherits its run. */
void run_begin(uint64_t attached_run_id);

uint64_t run_id(void);

/* Whether another program had begun the run. */
bool run_is_inherited(void);

/* Whether this process is a straggler, whose run the other has replaced. */
bool run_is_older_than(uint64_t other_run_id);

/* Reads a trace's process record, whose strings then point into `storage`. It is all zero for a
 * file that is no trace. */
struct process_record run_read_owner(int file, struct buffer *storage);

/* Appends an empty record. It must be the second chunk of the trace. */
void run_put_record(struct chunk_writer *writer);

bool run_has_record(void);

/* These map the record if the file is this run's first trace. The first takes the descriptor. */
bool run_use_record(int file, const char *path);
bool run_use_record_at(const char *path);
bool run_use_record_of_ancestor(void);

/* Of the trace that has the record. */
const char *run_record_path(void);

/* Marks the run as incomplete. The record keeps the first such message. */
void run_note_failure(struct span message);

/* The record has one bit for many patterns, so a pattern may pass as matched that was not. */
void run_note_match(struct span pattern);
bool run_has_match(struct span pattern);

/* Lets go of the record. True if no other process of the run is known to be alive. `own_trace` is
 * the descriptor of this process's trace. */
bool run_leave_as_last(int own_trace);

#endif
