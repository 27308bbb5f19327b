/* Writes and reads the header of a trace file, and the header that frames each chunk. A chunk is
 * the unit that is checksummed, and that damage can take away. Any thread may call these. */
#ifndef CORE_FORMAT_CHUNK_H
#define CORE_FORMAT_CHUNK_H

#include <zstd.h>

#include "core/base/buffer.h"
#include "core/format/format.h"

#define FILE_MAGIC "\x89TRC\r\n\x1a\n"
#define CHUNK_MAGIC "TRCK"

enum { FILE_MAGIC_BYTES = 8, CHUNK_MAGIC_BYTES = 4 };

enum file_header_status { FILE_HEADER_SOUND, FILE_HEADER_DAMAGED, FILE_HEADER_FOREIGN };

struct chunk_header {
    uint16_t kind;
    uint16_t flags;
    uint32_t stored_bytes;
    uint32_t plain_bytes;
    uint32_t sequence;
    uint64_t events_before;
    uint64_t payload_hash;
};

/* Collects the chunks of one file, and counts them and their events for the headers. All zero is
 * the start of a file. */
struct chunk_writer {
    struct buffer out;
    uint32_t sequence;
    uint64_t events;
    int level; /* of zstd, or 0 for the fastest */
};

void file_header_write(struct buffer *out, uint32_t version);
enum file_header_status file_header_read(const uint8_t bytes[FILE_HEADER_BYTES], uint32_t *version);

/* Appends a chunk that holds `events` entries and exits. If `zstd` is not NULL, the payload is
 * compressed where that makes it smaller. A failure shows in writer->out.failed. */
void chunk_write(struct chunk_writer *writer, uint16_t kind, struct span payload, uint64_t events,
                 ZSTD_CCtx *zstd);

/* Returns false if the magic or the header's checksum is wrong, or if a size is past the format's
 * limits. */
bool chunk_header_read(const uint8_t bytes[CHUNK_HEADER_BYTES], struct chunk_header *header);

/* Changes the sequence number of a finished chunk, so that it can take another place in a file. */
void chunk_renumber(uint8_t bytes[CHUNK_HEADER_BYTES], uint32_t sequence);

/* Moves all chunks from one writer to the end of another. Those of `from` must count their events
 * from 0, as they do again afterwards. */
void chunk_move_all(struct chunk_writer *writer, struct chunk_writer *from);

/* Updates the checksums of a finished chunk after its payload has been changed. */
void chunk_rehash(uint8_t bytes[CHUNK_HEADER_BYTES], struct span payload);

uint64_t chunk_hash(struct span bytes);

bool chunk_payload_is_sound(const struct chunk_header *header, const void *payload);

#endif
