/* Watches for the calls that TRACE_TRIGGER names, and says when one of them has earned a snapshot.
 * For the writer. */
#ifndef RUNTIME_STORE_TRIGGERS_H
#define RUNTIME_STORE_TRIGGERS_H

#include "runtime/threads/threads.h"

/* These two return false without memory. Opening drops a parent's state unread. */
bool triggers_open(void);
bool triggers_observe(const struct event_block *run);

void triggers_forget_thread(const struct thread *thread);
void triggers_forget_fiber(uint64_t stack_id);

/* Whether a trigger needs the times of the function at an address. */
bool triggers_watch(uint64_t address);

/* After all events so far were observed: a call that hangs gives no exit to fire on. */
void triggers_look_at_open_calls(void);

/* Why a snapshot is due, until the next call of this. NULL if none is. */
const char *triggers_take_due(void);

/* Snapshots count toward TRACE_MAX_SIZE. */
void triggers_note_snapshot(uint64_t bytes);

/* At the end of the run: the calls that got no snapshot. */
void triggers_report(void);

#endif
