/* Blocks of memory in the live file, which outlasts a crash. Where the file cannot be made or grown
 * they come from plain memory, and the file says that it is partial. */
#ifndef RUNTIME_STATE_LIVE_AREA_H
#define RUNTIME_STATE_LIVE_AREA_H

#include <stdbool.h>
#include <stddef.h>

#include "core/format/format.h"
#include "core/format/live.h"

struct live_memory {
    void *at;        /* NULL on failure */
    uint64_t offset; /* 0 if it is not in the file */
    unsigned order;  /* it has 2^order bytes */
};

/* On a thread of the program, before the writer starts. Afterwards the program survives a file that
 * is emptied, which ends recording, and a file system that is full. */
void live_area_guard(void);
/* For the writer, often: threads that have met either wait for it. */
void live_area_answer_fault(void);
/* Whether all blocks have turned into zeroes. */
bool live_area_is_lost(void);

/* For the writer, before any other use. The path is NULL for no file. False without memory. */
bool live_area_open(const char *path, uint64_t trace_id);

/* For the writer. The mappings stay, since other threads may still write there. */
void live_area_remove_file(void);

/* For the writer. 0 also if there is no file. */
int live_area_move_file(const char *path);

/* For the writer: a block of whole pages. Only the part that was reserved may be touched. */
struct live_memory live_area_add_sparse(size_t bytes);
int live_area_reserve(struct live_memory memory, uint64_t start, size_t bytes);

/* For the writer, so that the next allocations need not wait for it. */
void live_area_prepare_spares(void);

struct live_header *live_area_header(void);

/* What one timed hook costs, as last measured. */
static inline uint64_t live_area_hook_ticks(void)
{
    const struct live_header *header = live_area_header();
    return (header->inner_cost + header->outer_cost) / (2 * COST_UNITS_PER_TICK);
}

/* One of the header's flags. Safe anywhere. */
void live_area_set_flag(uint32_t flag, bool is_set);

/* For the program's threads, with signals blocked. The contents are arbitrary. */
struct live_memory live_allocate(size_t bytes);
/* Fails rather than wait for the writer. */
struct live_memory live_allocate_at_once(size_t bytes);
void live_free(struct live_memory memory);

/* The writer may call those three too, between these. It must not wait for the lock, whose holder
 * may be waiting for the writer. So it tries, or a thread that waits for it takes the lock. */
bool live_area_try_lock(void);
void live_area_lock(void);
void live_area_unlock(void);

/* Stops sharing the parent's file. False if that failed: a store to an old block would then
 * reach the parent. */
bool live_area_reset_after_fork(void);

#endif
