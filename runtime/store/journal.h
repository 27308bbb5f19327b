/* The journal is a circular buffer of chunks in the live file. It holds the history of a flight
 * recorder, or the events that a summary has taken in since its last checkpoint. For the writer.
 *
 * A position counts bytes and never wraps. The live file's header has the positions of the tail and
 * the head, where readers see them. Functions that return an int give 0 or an error of os.h. */
#ifndef RUNTIME_STORE_JOURNAL_H
#define RUNTIME_STORE_JOURNAL_H

#include "core/format/chunk.h"
#include "runtime/state/live_area.h"

/* All zero until the first journal_restart. */
struct journal {
    struct live_memory memory;
    uint64_t capacity_bytes;
    uint64_t reserved_bytes; /* how much of the memory has disk space behind it */
};

/* Empties the journal, and gives it a capacity of at least `bytes`. */
int journal_restart(struct journal *journal, uint64_t bytes);

/* The position at which the journal would go on after that journal_restart. */
uint64_t journal_restart_position(const struct journal *journal, uint64_t bytes);

/* Adds one write: whole chunks that together fit the capacity. To make room it drops the oldest
 * writes, which it tells apart by the clock chunk that each must then begin with. */
int journal_append(struct journal *journal, struct span chunks);

/* For a flight recorder. As journal_restart, but readers learn up to when events were dropped. */
int journal_enlarge(struct journal *journal, uint64_t bytes);

/* For a flight recorder that can get no more disk space. Cuts the capacity to the space that it
 * has. False if that is less than `least_bytes`. */
bool journal_shrink(struct journal *journal, uint64_t least_bytes);

uint64_t journal_used_bytes(void);

void journal_read(const struct journal *journal, uint64_t position, void *out, size_t bytes);

/* False if no valid chunk starts at the position. */
bool journal_read_header(const struct journal *journal, uint64_t position,
                         struct chunk_header *header);

#endif
