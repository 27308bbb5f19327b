/* The circular buffer of chunks in the live file: a ring's history, or what a summary has taken in
 * since its last checkpoint. For the writer. Results are those of os.h. */
#ifndef RUNTIME_STORE_JOURNAL_H
#define RUNTIME_STORE_JOURNAL_H

#include "core/base/buffer.h"

void journal_reset(void);

/* Where the journal would go on after journal_restart. */
uint64_t journal_restart_position(uint64_t bytes);

/* Empties it, and gives it room for at least so many bytes. */
int journal_restart(uint64_t bytes);

/* Takes whole chunks, up to its capacity. To make room it drops the oldest writes, each of which
 * must have begun with a clock chunk. */
int journal_append(struct span chunks);

/* For a ring. Drops every write, and gives it room for so many bytes. */
int journal_enlarge(uint64_t bytes);

/* For a ring that has failed to get more of the disk: it makes do with what it has. False if that
 * is less than `least_bytes`. */
bool journal_shrink(uint64_t least_bytes);

uint64_t journal_capacity_bytes(void);
uint64_t journal_used_bytes(void);

void journal_read(uint64_t position, void *out, size_t bytes);

#endif
