/* Writes the chunks that a reader needs to make sense of events: the process, the clock, modules,
 * functions, labels and notes. Their records stay in memory, because each checkpoint and snapshot
 * repeats them. For the writer. Failure shows in chunks->out.failed. */
#ifndef RUNTIME_STORE_METADATA_H
#define RUNTIME_STORE_METADATA_H

#include "core/format/chunk.h"
#include "runtime/files/trace_file.h"
#include "runtime/functions/naming.h"

enum metadata_kind {
    METADATA_NOTES,
    METADATA_MODULES,
    METADATA_FUNCTIONS,
    METADATA_LABELS,
    METADATA_KINDS
};

struct metadata {
    /* The first two are borrowed. */
    struct naming *naming;
    ZSTD_CCtx *zstd;

    struct buffer process, scratch;
    struct buffer records[METADATA_KINDS];
    size_t written_bytes[METADATA_KINDS]; /* how far metadata_put_new has got in each */
    uint32_t label_count;
    uint64_t clock_due_ns;
};

void metadata_init(struct metadata *metadata, const struct trace_file *file, const char *live_path,
                   uint64_t trace_id, struct naming *naming, ZSTD_CCtx *zstd);

/* Appends records of any kind, in as many chunks as they take, and then empties `records`. */
void metadata_put_buffer(struct metadata *metadata, struct chunk_writer *chunks,
                         enum chunk_kind kind, struct buffer *records);
void metadata_put_record(struct metadata *metadata, struct chunk_writer *chunks,
                         enum chunk_kind kind, const void *record);

/* Appends what every trace starts with: the file header and the process record. */
void metadata_put_start(struct metadata *metadata, struct chunk_writer *chunks);

/* A clock chunk pairs ticks with nanoseconds at two points: the start of the run, and now. */
bool metadata_clock_is_due(const struct metadata *metadata);
void metadata_put_clock(struct metadata *metadata, struct chunk_writer *chunks);

/* Appends the records that have been added since this function was last called. */
void metadata_put_new(struct metadata *metadata, struct chunk_writer *chunks);

/* Appends a clock chunk and all records so far. */
void metadata_put_all(struct metadata *metadata, struct chunk_writer *chunks);

#endif
