#include "tools/analysis/read/journal.h"

#include <string.h>

static bool read_state(const struct live_file *live, struct live_journal *state)
{
    return live_file_read(live, offsetof(struct live_header, journal), state, sizeof *state);
}

static bool copy_range(const struct live_file *live, const struct live_journal *state,
                       uint64_t position, struct buffer *chunks)
{
    struct stat status;
    uint64_t bytes = state->head - position;
    /* A checkpoint is written before the journal moves on to the position that it names. */
    if (position >= state->head)
        return true;
    /* The file grows as the journal fills, so it may be shorter than the journal's size. */
    if (bytes > state->bytes || state->offset > INT64_MAX ||
        fstat(live->descriptor, &status) != 0 || bytes > (uint64_t)status.st_size)
        return false;
    uint8_t *room = buffer_reserve(chunks, bytes);
    uint64_t start = position % state->bytes;
    uint64_t first = bytes < state->bytes - start ? bytes : state->bytes - start;
    if (!room || !live_file_read(live, state->offset + start, room, first) ||
        !live_file_read(live, state->offset, room + first, bytes - first))
        return false;
    chunks->bytes += bytes;
    return true;
}

static bool has_moved(const struct live_journal *before, const struct live_journal *after)
{
    return before->offset != after->offset || before->bytes != after->bytes;
}

enum journal_status journal_copy_from(const struct live_file *live, uint64_t position,
                                      struct buffer *chunks)
{
    struct live_journal before;
    struct live_journal after;
    size_t kept_bytes = chunks->bytes;
    if (!read_state(live, &before))
        return JOURNAL_DAMAGED;
    bool is_copied = copy_range(live, &before, position, chunks);
    bool is_overtaken =
        !read_state(live, &after) || after.tail > position || has_moved(&before, &after);
    if (is_copied && !is_overtaken)
        return JOURNAL_COPIED;
    chunks->bytes = kept_bytes;
    return is_overtaken ? JOURNAL_OVERTAKEN : JOURNAL_DAMAGED;
}

enum journal_status journal_copy_all(const struct live_file *live, struct buffer *chunks,
                                     uint64_t *lost_ticks)
{
    struct live_journal before;
    struct live_journal after;
    size_t kept_bytes = chunks->bytes;
    if (!read_state(live, &before) || !copy_range(live, &before, before.tail, chunks))
        return JOURNAL_DAMAGED;
    size_t copied_bytes = chunks->bytes - kept_bytes;
    if (!read_state(live, &after) || has_moved(&before, &after) ||
        after.tail - before.tail > copied_bytes) {
        chunks->bytes = kept_bytes;
        return JOURNAL_OVERTAKEN;
    }
    size_t stale_bytes = after.tail - before.tail;
    if (stale_bytes)
        memmove(chunks->data + kept_bytes, chunks->data + kept_bytes + stale_bytes,
                copied_bytes - stale_bytes);
    chunks->bytes -= stale_bytes;
    *lost_ticks = after.lost_ticks;
    return JOURNAL_COPIED;
}
