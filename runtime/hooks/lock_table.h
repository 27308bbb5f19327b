/* Keeps track of who has taken which lock, in the live file's table of locks. A thread that has had
 * to wait learns from it whom to blame, and trace-ctl finds deadlocks there. For the program's
 * threads, as they take locks. */
#ifndef RUNTIME_HOOKS_LOCK_TABLE_H
#define RUNTIME_HOOKS_LOCK_TABLE_H

#include <stdbool.h>

#include "core/format/live.h"

/* The calling thread has just taken a lock without waiting, or is about to give it up. */
void lock_table_note_holder(uint64_t lock, bool is_shared);
void lock_table_note_release(uint64_t lock);

struct lock_wait {
    uint64_t lock, start_ticks;
    struct live_lock *entry; /* NULL if the table has no room for the lock */
    struct live_hold holder; /* who held it for most of the wait; all zero if unknown */
    char name[LIVE_LOCK_NAME_BYTES];
};

void lock_table_begin_wait(struct lock_wait *wait, uint64_t lock);
void lock_table_end_wait(struct lock_wait *wait, bool has_taken, bool is_shared);

#endif
