/* Reads and writes the records that only a combined summary has. A combined summary is a whole
 * profile stored as one trace, so it lists processes and threads as a profile does. One thread at a
 * time may use a `struct combined`. */
#ifndef TOOLS_ANALYSIS_READ_COMBINED_H
#define TOOLS_ANALYSIS_READ_COMBINED_H

#include "core/format/decoder.h"
#include "tools/analysis/model/ranks.h"

enum {
    CHUNK_COMBINED_PROCESSES = 18,
    CHUNK_COMBINED_THREADS = 19,
    CHUNK_COMBINED_SHARES = 20,
    CHUNK_COMBINED_SPREADS = 22,
    CHUNK_COMBINED_RANK_ROWS = 23,
};

/* A flag of the process totals. It says that something is missing or counts twice, although no
 * single process is marked as incomplete. */
enum { TOTALS_INCOMPLETE = 2 };

/* What one process did under one set of labels. */
struct label_share {
    uint32_t process, labels;
    struct profile_totals totals;
};

/* These are arrays of profile_process, profile_thread, label_share, function_spread and rank_row.
 * In them, `process` and `last_path` are indexes within the file, and `labels` and `function` are
 * ids in the file. All zero is empty. */
struct combined {
    struct buffer processes, threads, shares, spreads, rank_rows;
};

void combined_deinit(struct combined *combined);

bool combined_takes(uint16_t kind);

/* Adds the records of an uncompressed payload, up to the first that is malformed. Their text is
 * copied to the arena. */
enum decoder_status combined_add_all(struct combined *combined, struct arena *arena, uint16_t kind,
                                     struct span payload);

/* Each of these appends one record. */
void combined_write_process(struct buffer *out, const struct profile_process *process);
void combined_write_thread(struct buffer *out, const struct profile_thread *thread);
void combined_write_share(struct buffer *out, const struct label_share *share);
void combined_write_spread(struct buffer *out, const struct function_spread *spread);
void combined_write_rank_row(struct buffer *out, const struct rank_row *row);

static inline const struct profile_process *combined_processes(const struct combined *combined,
                                                               size_t *count)
{
    *count = combined->processes.bytes / sizeof(struct profile_process);
    return (const struct profile_process *)(const void *)combined->processes.data;
}

#endif
