#include "tools/analysis/read/chunk_index.h"

#include "tools/analysis/base/regular_file.h"

void chunk_index_deinit(struct chunk_index *index)
{
    buffer_deinit(&index->entries);
    buffer_deinit(&index->kept);
}

bool chunk_index_read(const struct chunk_index *index, const struct scanner *scanner,
                      const struct index_entry *entry, struct buffer *room,
                      struct scanned_chunk *chunk)
{
    size_t bytes = CHUNK_HEADER_BYTES + entry->stored_bytes;
    room->bytes = 0;
    uint8_t *start =
        entry->is_kept ? index->kept.data + entry->offset : buffer_reserve(room, bytes);
    if (!start ||
        (!entry->is_kept && !regular_file_read(scanner->descriptor,
                                               scanner->base_offset + entry->offset, start, bytes)))
        return false;
    *chunk = (struct scanned_chunk){.payload = {start + CHUNK_HEADER_BYTES, entry->stored_bytes},
                                    .offset = entry->offset,
                                    .number = entry->number};
    return chunk_header_read(start, &chunk->header) &&
           chunk->header.stored_bytes == entry->stored_bytes &&
           chunk->header.payload_hash == entry->payload_hash &&
           chunk_payload_is_sound(&chunk->header, chunk->payload.data);
}

void chunk_index_give_up(struct index_entry *entry, struct scanner *scanner)
{
    entry->is_corrupt = true;
    scanner->damage.missing_chunks++;
    if (scanner->damage.after_last_hole <= entry->number)
        scanner->damage.after_last_hole = entry->number + 1;
}
