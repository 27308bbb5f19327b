/* Times the calls of the functions that TRACE_TRIGGER names, and says when one of them is slow
 * enough for a snapshot of the flight recorder. For the writer. */
#ifndef RUNTIME_STORE_TRIGGERS_H
#define RUNTIME_STORE_TRIGGERS_H

#include "runtime/functions/naming.h"
#include "runtime/threads/threads.h"

struct triggers {
    struct naming *naming;
    struct path_tree tree;
    struct call_timer timer;
    struct buffer is_watched, limits; /* both by function id */
    struct buffer reason;             /* for the snapshot that is due */
    bool is_due;
    uint64_t fired_ticks;
    uint64_t rest_until_ns; /* no trigger fires for TRACE_TRIGGER_INTERVAL after one has */
    uint64_t look_due_ns;   /* when to look at the open calls next */
    uint64_t looked_ticks;  /* when they were last due for a look */
    uint64_t snapshot_bytes;
    uint64_t too_soon, too_large; /* the numbers of slow calls that got no snapshot, by cause */
};

bool triggers_are_set(void);

/* Both return false without memory. */
bool triggers_init(struct triggers *triggers, struct naming *naming);
bool triggers_observe(struct triggers *triggers, const struct event_block *run);

void triggers_forget_thread(struct triggers *triggers, const struct thread *thread);
void triggers_forget_fiber(struct triggers *triggers, uint64_t stack_id);

/* Whether a trigger needs the times of the function at an address. */
bool triggers_watch(struct naming *naming, uint64_t address);

/* Fires for a call that hangs, and so gives no exit event. All events so far must have been
 * observed. */
void triggers_look_at_open_calls(struct triggers *triggers);

/* Returns why a snapshot is due, or NULL if none is. The text lasts until a trigger next fires. */
const char *triggers_take_due(struct triggers *triggers);

/* Counts a snapshot's size toward TRACE_MAX_SIZE. */
void triggers_note_snapshot(struct triggers *triggers, uint64_t bytes);

/* Notes in the trace, at the end of the run, how many slow calls got no snapshot. */
void triggers_report(const struct triggers *triggers);

#endif
