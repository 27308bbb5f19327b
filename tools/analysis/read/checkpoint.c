#include "tools/analysis/read/checkpoint.h"

#include <string.h>

#include "core/format/chunk.h"

/* A process leaves at most one unfinished checkpoint that is newer than the one that counts, so a
 * few tries are enough. These limits keep the work on any other file in proportion to its size. */
enum { MOST_TRIES = 8, LONGEST_RECORD_BYTES = 256 };

struct candidate {
    struct checkpoint_record record;
    const uint8_t *chunks;
};

static bool read_candidate(struct cursor rest, struct candidate *candidate)
{
    struct chunk_header header;
    struct span start = cursor_take(&rest, CHUNK_HEADER_BYTES);
    if (rest.failed || !chunk_header_read(start.data, &header) || header.kind != CHUNK_CHECKPOINT ||
        header.stored_bytes > LONGEST_RECORD_BYTES)
        return false;
    struct cursor payload = cursor_over(cursor_take(&rest, header.stored_bytes));
    candidate->chunks = rest.at;
    return !rest.failed && chunk_payload_is_sound(&header, payload.at) &&
           record_read(&payload, CHUNK_CHECKPOINT, &candidate->record) &&
           candidate->record.bytes <= rest.left;
}

/* Inserts a candidate into `best`, which is kept in falling order and must have room for one
 * more. */
static size_t rank(struct candidate *best, size_t count, struct candidate candidate)
{
    size_t place = count;
    for (; place > 0 && best[place - 1].record.generation < candidate.record.generation; place--)
        best[place] = best[place - 1];
    best[place] = candidate;
    return count < MOST_TRIES ? count + 1 : count;
}

bool checkpoint_find(struct span area, struct checkpoint_record *record, struct span *chunks)
{
    struct candidate best[MOST_TRIES + 1];
    size_t count = 0;
    for (struct cursor rest = cursor_over(area); rest.left; cursor_take(&rest, 1)) {
        const uint8_t *magic = memmem(rest.at, rest.left, CHUNK_MAGIC, CHUNK_MAGIC_BYTES);
        if (!magic)
            break;
        cursor_take(&rest, (size_t)(magic - rest.at));
        struct candidate candidate;
        if (read_candidate(rest, &candidate))
            count = rank(best, count, candidate);
    }
    for (size_t i = 0; i < count; i++) {
        struct span claimed = {best[i].chunks, best[i].record.bytes};
        if (chunk_hash(claimed) == best[i].record.hash) {
            *record = best[i].record;
            *chunks = claimed;
            return true;
        }
    }
    return false;
}
