/* The records that only a combined summary has: its processes and threads, as a profile lists
 * them. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_COMBINED_H
#define TOOLS_ANALYSIS_READ_COMBINED_H

#include "core/format/decoder.h"
#include "tools/analysis/model/profile.h"

enum { CHUNK_COMBINED_PROCESSES = 18, CHUNK_COMBINED_THREADS = 19, CHUNK_COMBINED_SHARES = 20 };

/* A flag of the process totals: something is missing or counts twice that no process accounts for.
 */
enum { TOTALS_INCOMPLETE = 2 };

/* What one process did under one set of labels. */
struct label_share {
    uint32_t process, labels;
    struct profile_totals totals;
};

/* Arrays of profile_process, profile_thread and label_share. Here `process` and `last_path` are
 * indexes within the file, and `labels` is an id. All zero is empty. */
struct combined {
    struct buffer processes, threads, shares;
};

void combined_deinit(struct combined *combined);

bool combined_takes(uint16_t kind);

/* Adds the records of a plain payload, up to the first that is malformed. Their text goes to the
 * arena. */
enum decoder_status combined_add_all(struct combined *combined, struct arena *arena, uint16_t kind,
                                     struct span payload);

/* Each appends a record. */
void combined_write_process(struct buffer *out, const struct profile_process *process);
void combined_write_thread(struct buffer *out, const struct profile_thread *thread);
void combined_write_share(struct buffer *out, const struct label_share *share);

static inline const struct profile_process *combined_processes(const struct combined *combined,
                                                               size_t *count)
{
    *count = combined->processes.bytes / sizeof(struct profile_process);
    return (const struct profile_process *)(const void *)combined->processes.data;
}

#endif
