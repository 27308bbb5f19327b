/* Adds events up, through the analyzer's replay, in memory that follows the number of paths. For
 * the writer. All that can fail return false without memory. */
#ifndef RUNTIME_STORE_SUMMARY_H
#define RUNTIME_STORE_SUMMARY_H

#include "core/format/records.h"
#include "runtime/threads/threads.h"

/* It drops a parent's summary unread, since its writer may have been changing it. */
bool summary_open(void);

bool summary_add_run(struct thread *thread, const struct event_block *run);

/* The calls that threads have open last until `end_ticks`. */
bool summary_end_calls(uint64_t end_ticks);

/* Takes over the totals of a thread that has gone. `thread` is NULL if it never recorded. */
bool summary_retire_thread(const struct thread_record *record, const struct thread *thread);

void summary_forget_fiber(uint64_t stack_id);

uint32_t summary_path_count(void);

/* The totals, and the records of the threads that have gone. It may name a function, so describe
 * those afterwards. Failure shows in writer->out.failed. */
void summary_put(struct chunk_writer *writer);

#endif
