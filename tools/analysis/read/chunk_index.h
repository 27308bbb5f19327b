/* Where the events chunks of a trace are and what they cover, so that a later pass can pick the
 * ones that it needs. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_CHUNK_INDEX_H
#define TOOLS_ANALYSIS_READ_CHUNK_INDEX_H

#include "tools/analysis/read/scanner.h"

struct index_entry {
    uint64_t offset; /* in the file, or among the kept chunks */
    uint64_t number, payload_hash;
    uint64_t first_ticks, last_ticks; /* no run lies outside */
    /* Bits from thread_bit: of all its runs, and of the last runs of threads that never ended. */
    uint64_t threads, last_threads;
    uint32_t stored_bytes, events;
    bool is_kept, is_corrupt;
    bool is_malformed; /* so no pass skips it, which would leave the fault untold */
    bool has_spans, has_count, is_decoded; /* for the survey */
};

/* All zero is empty. */
struct chunk_index {
    struct buffer entries;
    struct buffer kept; /* the chunks that are not in the file, or may not stay there */
};

void chunk_index_deinit(struct chunk_index *index);

/* Reads a chunk into `room`, where a lack of memory shows. False if it is not the sound chunk that
 * the entry describes. */
bool chunk_index_read(const struct chunk_index *index, const struct scanner *scanner,
                      const struct index_entry *entry, struct buffer *room,
                      struct scanned_chunk *chunk);

/* Counts a chunk that could not be read as one that the scanner missed. */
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
