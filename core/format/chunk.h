/* The file header and the frame around each chunk, in both directions. Any thread. */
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

/* Numbers and frames the chunks of one file. All zero is the start of a file. */
struct chunk_writer {
    struct buffer out;
    uint32_t sequence;
    uint64_t events;
};

void file_header_write(struct buffer *out, uint32_t version);
enum file_header_status file_header_read(const uint8_t bytes[FILE_HEADER_BYTES], uint32_t *version);

/* Appends a chunk that holds `events` entries and exits. Given `zstd`, it compresses the payload
 * where that pays. Failure shows in writer->out.failed. */
void chunk_write(struct chunk_writer *writer, uint16_t kind, struct span payload, uint64_t events,
                 ZSTD_CCtx *zstd);

/* False when the magic or the check is wrong, or a size is past the format's limits. */
bool chunk_header_read(const uint8_t bytes[CHUNK_HEADER_BYTES], struct chunk_header *header);

/* Gives a written chunk another place in a file. */
void chunk_renumber(uint8_t bytes[CHUNK_HEADER_BYTES], uint32_t sequence);

/* For a written chunk whose payload has been changed. */
void chunk_rehash(uint8_t bytes[CHUNK_HEADER_BYTES], struct span payload);

uint64_t chunk_hash(struct span bytes);

bool chunk_payload_is_sound(const struct chunk_header *header, const void *payload);

#endif
