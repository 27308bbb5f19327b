/* The two places at the end of a summary's file that its checkpoints take in turn, so that one is
 * always whole. For the writer. */
#ifndef RUNTIME_STORE_CHECKPOINT_H
#define RUNTIME_STORE_CHECKPOINT_H

#include "core/format/chunk.h"

/* What the two take at least. */
enum { CHECKPOINT_AREA_LEAST_BYTES = 64 << 10 };

/* All zero but the first three members before the first checkpoint. */
struct checkpoint_area {
    int file;
    uint64_t start;
    uint32_t sequence; /* of the checkpoint chunk, which the contents' follow */
    uint64_t place_bytes, generation;
    bool is_in_second;
};

/* Room is set aside by the number of paths. Histograms fill up slowly as a run goes on, and that
 * should neither grow the file nor fail on a disk that has become full. Results as in os.h. */
int checkpoint_write(struct checkpoint_area *area, const struct chunk_writer *contents,
                     uint64_t path_count, uint64_t journal_position);

#endif
