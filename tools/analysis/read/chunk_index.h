/* Lists where the events chunks of a trace are, and which times and threads each covers. A pass
 * over the trace uses it to read only the chunks that it needs. replay/indexer.h builds it. One
 * thread at a time may use an index. */
#ifndef TOOLS_ANALYSIS_READ_CHUNK_INDEX_H
#define TOOLS_ANALYSIS_READ_CHUNK_INDEX_H

#include "tools/analysis/read/scanner.h"

struct index_entry {
    uint64_t offset; /* in the file, or among the kept chunks */
    uint64_t number, payload_hash;
    uint64_t first_ticks, last_ticks; /* no run lies outside */
    /* Sets of thread_bit: the threads that have a run in the chunk, and those whose very last run
     * is in it although they never ended. */
    uint64_t threads, last_threads;
    uint32_t stored_bytes, events;
    bool is_kept, is_corrupt;
    /* No pass skips a malformed chunk, since the fault would then go unreported. */
    bool is_malformed;
    bool has_spans, has_count, is_decoded; /* only the indexer uses these */
};

/* All zero is empty. */
struct chunk_index {
    struct buffer entries;
    struct buffer kept; /* copies of the chunks that are not in the file, or may not stay there */
};

void chunk_index_deinit(struct chunk_index *index);

/* Reads a chunk into `room`, whose `failed` shows a lack of memory. Returns false unless it is the
 * undamaged chunk that the entry describes. */
bool chunk_index_read(const struct chunk_index *index, const struct scanner *scanner,
                      const struct index_entry *entry, struct buffer *room,
                      struct scanned_chunk *chunk);

/* Marks an entry whose chunk could not be read, and counts it among the scanner's damage. */
void chunk_index_give_up(struct index_entry *entry, struct scanner *scanner);

static inline size_t chunk_index_count(const struct chunk_index *index)
{
    return index->entries.bytes / sizeof(struct index_entry);
}

static inline struct index_entry *chunk_index_entry(const struct chunk_index *index, size_t place)
{
    return (struct index_entry *)(void *)index->entries.data + place;
}

static inline uint64_t thread_bit(uint64_t thread)
{
    return (uint64_t)1 << thread % 64;
}

#endif
