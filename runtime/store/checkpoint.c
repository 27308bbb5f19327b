#include "runtime/store/checkpoint.h"

#include "core/format/records.h"

enum { BYTES_PER_PATH = 64, GROWTH_PARTS = 16, CHECKPOINT_CHUNK_LIMIT_BYTES = 128 };

/* The next checkpoint must not overwrite the last one. If the last is in the second place and the
 * next is too large for the first, the places at least double in size. Both old places then lie
 * within the new first one, and the next checkpoint goes to the new second one. */
static int make_room(struct checkpoint_area *area, uint64_t needed_bytes, uint64_t expected_bytes)
{
    uint64_t old_bytes = area->place_bytes;
    if (needed_bytes <= old_bytes && (area->is_in_second || expected_bytes <= old_bytes))
        return 0;
    uint64_t bytes = area->is_in_second ? 2 * old_bytes : CHECKPOINT_AREA_LEAST_BYTES / 2;
    while (bytes < needed_bytes || bytes < expected_bytes)
        bytes += bytes / GROWTH_PARTS;
    int error = os_reserve(area->file, area->start + 2 * old_bytes, 2 * (bytes - old_bytes));
    if (!error) {
        area->place_bytes = bytes;
        area->is_in_second = false;
    }
    return error;
}

int checkpoint_write(struct checkpoint_area *area, struct metadata *metadata,
                     const struct chunk_writer *contents, uint64_t path_count,
                     uint64_t journal_position)
{
    struct span bytes = buffer_span(&contents->out);
    uint64_t needed_bytes = CHECKPOINT_CHUNK_LIMIT_BYTES + bytes.bytes;
    int error = make_room(area, needed_bytes, path_count * BYTES_PER_PATH);
    struct chunk_writer front = {.sequence = area->sequence, .events = contents->events};
    metadata_put_record(metadata, &front, CHUNK_CHECKPOINT,
                        &(struct checkpoint_record){++area->generation, bytes.bytes,
                                                    chunk_hash(bytes), journal_position});
    if (!error && (front.out.failed || contents->out.failed))
        error = OS_ERROR_NO_MEMORY;
    area->is_in_second = !area->is_in_second;
    uint64_t offset = area->start + (area->is_in_second ? area->place_bytes : 0);
    if (!error)
        error = os_write_at(area->file, offset + front.out.bytes, bytes);
    if (!error)
        error = os_write_at(area->file, offset, buffer_span(&front.out));
    buffer_deinit(&front.out);
    return error;
}
