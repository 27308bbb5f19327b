#include "core/format/chunk.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/cursor.h"

enum { CHECK_BYTES = 4, WORTH_COMPRESSING_BYTES = 512 };

static void seal(uint8_t *header, size_t bytes)
{
    size_t covered = bytes - CHECK_BYTES;
    fixed_store(header + covered, XXH3_64bits(header, covered), CHECK_BYTES);
}

static bool is_sealed(const uint8_t *header, size_t bytes)
{
    size_t covered = bytes - CHECK_BYTES;
    struct cursor check = cursor_over((struct span){header + covered, CHECK_BYTES});
    return cursor_fixed(&check, CHECK_BYTES) == (uint32_t)XXH3_64bits(header, covered);
}

void file_header_write(struct buffer *out, uint32_t version)
{
    uint8_t header[FILE_HEADER_BYTES] = FILE_MAGIC;
    fixed_store(header + FILE_MAGIC_BYTES, version, 4);
    seal(header, sizeof header);
    buffer_put(out, header, sizeof header);
}

enum file_header_status file_header_read(const uint8_t bytes[FILE_HEADER_BYTES], uint32_t *version)
{
    if (memcmp(bytes, FILE_MAGIC, FILE_MAGIC_BYTES) != 0)
        return FILE_HEADER_FOREIGN;
    if (!is_sealed(bytes, FILE_HEADER_BYTES))
        return FILE_HEADER_DAMAGED;
    struct cursor cursor = cursor_over((struct span){bytes + FILE_MAGIC_BYTES, 4});
    *version = (uint32_t)cursor_fixed(&cursor, 4);
    return FILE_HEADER_SOUND;
}

void chunk_write(struct chunk_writer *writer, uint16_t kind, struct span payload, uint64_t events,
                 ZSTD_CCtx *zstd)
{
    uint8_t *room = buffer_reserve(&writer->out, CHUNK_HEADER_BYTES + payload.bytes);
    if (!room || payload.bytes > LIMIT_PAYLOAD_BYTES) {
        writer->out.failed = true;
        return;
    }
    uint8_t *body = room + CHUNK_HEADER_BYTES;
    size_t stored = payload.bytes;
    if (zstd && payload.bytes >= WORTH_COMPRESSING_BYTES) {
        size_t packed = ZSTD_compressCCtx(zstd, body, stored, payload.data, payload.bytes,
                                          writer->level ? writer->level : 1);
        stored = ZSTD_isError(packed) ? stored : packed;
    }
    bool compressed = stored < payload.bytes;
    if (!compressed && stored)
        memcpy(body, payload.data, stored);

    uint8_t header[CHUNK_HEADER_BYTES] = CHUNK_MAGIC;
    fixed_store(header + 4, kind, 2);
    fixed_store(header + 6, compressed ? CHUNK_COMPRESSED : 0, 2);
    fixed_store(header + 8, stored, 4);
    fixed_store(header + 12, payload.bytes, 4);
    fixed_store(header + 16, writer->events, 8);
    fixed_store(header + 24, XXH3_64bits(body, stored), 8);
    fixed_store(header + 32, writer->sequence, 4);
    seal(header, sizeof header);
    memcpy(room, header, sizeof header);

    writer->out.bytes += CHUNK_HEADER_BYTES + stored;
    writer->sequence++;
    writer->events += events;
}

bool chunk_header_read(const uint8_t bytes[CHUNK_HEADER_BYTES], struct chunk_header *header)
{
    if (memcmp(bytes, CHUNK_MAGIC, CHUNK_MAGIC_BYTES) != 0 || !is_sealed(bytes, CHUNK_HEADER_BYTES))
        return false;
    struct cursor cursor = cursor_over((struct span){bytes, CHUNK_HEADER_BYTES});
    cursor_take(&cursor, CHUNK_MAGIC_BYTES);
    header->kind = (uint16_t)cursor_fixed(&cursor, 2);
    header->flags = (uint16_t)cursor_fixed(&cursor, 2);
    header->stored_bytes = (uint32_t)cursor_fixed(&cursor, 4);
    header->plain_bytes = (uint32_t)cursor_fixed(&cursor, 4);
    header->events_before = cursor_fixed(&cursor, 8);
    header->payload_hash = cursor_fixed(&cursor, 8);
    header->sequence = (uint32_t)cursor_fixed(&cursor, 4);
    return header->stored_bytes <= LIMIT_PAYLOAD_BYTES &&
           header->plain_bytes <= LIMIT_PAYLOAD_BYTES;
}

void chunk_renumber(uint8_t bytes[CHUNK_HEADER_BYTES], uint32_t sequence)
{
    fixed_store(bytes + 32, sequence, 4);
    seal(bytes, CHUNK_HEADER_BYTES);
}

void chunk_move_all(struct chunk_writer *writer, struct chunk_writer *from)
{
    struct chunk_header header;
    for (size_t at = 0; at < from->out.bytes && chunk_header_read(from->out.data + at, &header);
         at += CHUNK_HEADER_BYTES + header.stored_bytes) {
        fixed_store(from->out.data + at + 16, writer->events + header.events_before, 8);
        chunk_renumber(from->out.data + at, writer->sequence++);
    }
    if (from->out.bytes)
        buffer_put(&writer->out, from->out.data, from->out.bytes);
    writer->out.failed |= from->out.failed;
    writer->events += from->events;
    from->out.bytes = from->events = 0;
}

void chunk_rehash(uint8_t bytes[CHUNK_HEADER_BYTES], struct span payload)
{
    fixed_store(bytes + 24, chunk_hash(payload), 8);
    seal(bytes, CHUNK_HEADER_BYTES);
}

uint64_t chunk_hash(struct span bytes)
{
    return XXH3_64bits(bytes.data, bytes.bytes);
}

bool chunk_payload_is_sound(const struct chunk_header *header, const void *payload)
{
    return XXH3_64bits(payload, header->stored_bytes) == header->payload_hash;
}
