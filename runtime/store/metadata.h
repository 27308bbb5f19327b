/* The chunks that describe a trace's events: its process, clock, modules, functions, labels and
 * notes. They are kept, since each checkpoint and snapshot repeats them. For the writer. Failure
 * shows in writer->out.failed. */
#ifndef RUNTIME_STORE_METADATA_H
#define RUNTIME_STORE_METADATA_H

#include "core/format/chunk.h"
#include "runtime/files/trace_file.h"

void metadata_open(const struct trace_file *file, const char *live_path, uint64_t trace_id,
                   ZSTD_CCtx *zstd);

/* Writes any records, in as many chunks as it takes, and then empties the buffer. */
void metadata_put_buffer(struct chunk_writer *writer, enum chunk_kind kind, struct buffer *records);
void metadata_put_record(struct chunk_writer *writer, enum chunk_kind kind, const void *record);

/* The file header and the process. */
void metadata_put_start(struct chunk_writer *writer);

bool metadata_clock_is_due(void);
void metadata_put_clock(struct chunk_writer *writer);

/* What is new since this was last called. */
void metadata_put_news(struct chunk_writer *writer);
void metadata_put_all(struct chunk_writer *writer);

#endif
