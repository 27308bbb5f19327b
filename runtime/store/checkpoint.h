/* Writes a summary's totals so far into the trace file, as a checkpoint. The file ends in two
 * places that checkpoints use in turn, so a crash always leaves one of them whole. For the writer.
 */
#ifndef RUNTIME_STORE_CHECKPOINT_H
#define RUNTIME_STORE_CHECKPOINT_H

#include "runtime/store/metadata.h"

/* The least size of both places together. */
enum { CHECKPOINT_AREA_LEAST_BYTES = 64 << 10 };

/* Before the first checkpoint, set the first three members and leave the rest zero. */
struct checkpoint_area {
    int file;
    uint64_t start;    /* the offset of the first place in the file */
    uint32_t sequence; /* the number of the checkpoint chunk; the contents are numbered after it */
    uint64_t place_bytes, generation;
    bool is_in_second; /* where the last checkpoint is */
};

/* Returns 0 or an error of os.h. Disk space is reserved by `path_count`, and not only for what the
 * contents take now: histograms fill up slowly as a run goes on, which should neither grow the file
 * nor fail on a disk that has become full. */
int checkpoint_write(struct checkpoint_area *area, struct metadata *metadata,
                     const struct chunk_writer *contents, uint64_t path_count,
                     uint64_t journal_position);

#endif
