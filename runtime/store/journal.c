#include "runtime/store/journal.h"

#include <string.h>

#include "core/format/records.h"
#include "runtime/state/clock.h"

/* Disk space is reserved only as it is needed, because most children that fork and exec need none.
 */
enum { FIRST_RESERVE_BYTES = 16 << 10, CLOCK_PAYLOAD_LIMIT_BYTES = 128 };

static struct live_journal *shared(void)
{
    return &live_area_header()->journal;
}

/* Readers must see the new tail before they can see any byte behind it overwritten. */
static void move_tail(uint64_t position)
{
    shared()->tail = position;
    atomic_thread_fence(memory_order_release);
}

static uint64_t size_for(const struct journal *journal, uint64_t bytes)
{
    return bytes > journal->capacity_bytes
               ? (bytes + OS_PAGE_BYTES - 1) / OS_PAGE_BYTES * OS_PAGE_BYTES
               : journal->capacity_bytes;
}

/* The position is one that lies at the front of the memory, which keeps the same few pages in use.
 */
uint64_t journal_restart_position(const struct journal *journal, uint64_t bytes)
{
    uint64_t size = size_for(journal, bytes);
    return (shared()->head + size - 1) / size * size;
}

int journal_restart(struct journal *journal, uint64_t bytes)
{
    uint64_t position = journal_restart_position(journal, bytes);
    move_tail(position);
    shared()->head = position;
    if (bytes <= journal->capacity_bytes)
        return 0;
    struct live_memory memory = live_area_add_sparse(size_for(journal, bytes));
    if (!memory.at)
        return OS_ERROR_NO_MEMORY;
    if (journal->memory.at)
        os_stop_sharing(journal->memory.at, journal->capacity_bytes);
    *journal = (struct journal){memory, size_for(journal, bytes), 0};
    shared()->bytes = 0;
    shared()->offset = memory.offset;
    shared()->bytes = memory.offset ? journal->capacity_bytes : 0;
    return 0;
}

/* Shrinking is safe only before the first wrap. Until then, a position lies at the same offset
 * whatever the capacity. */
bool journal_shrink(struct journal *journal, uint64_t least_bytes)
{
    if (journal->reserved_bytes < least_bytes || shared()->head > journal->reserved_bytes)
        return false;
    shared()->bytes = journal->capacity_bytes = journal->reserved_bytes;
    return true;
}

uint64_t journal_used_bytes(void)
{
    return shared()->head - shared()->tail;
}

static size_t bytes_until_wrap(const struct journal *journal, uint64_t position, size_t bytes)
{
    uint64_t left = journal->capacity_bytes - position % journal->capacity_bytes;
    return left < bytes ? (size_t)left : bytes;
}

void journal_read(const struct journal *journal, uint64_t position, void *out, size_t bytes)
{
    size_t first = bytes_until_wrap(journal, position, bytes);
    memcpy(out, (const char *)journal->memory.at + position % journal->capacity_bytes, first);
    memcpy((char *)out + first, journal->memory.at, bytes - first);
}

bool journal_read_header(const struct journal *journal, uint64_t position,
                         struct chunk_header *header)
{
    uint8_t start[CHUNK_HEADER_BYTES];
    journal_read(journal, position, start, sizeof start);
    return chunk_header_read(start, header);
}

/* A time that is later than every event of the write at `position`: the last point of the clock
 * chunk that the write begins with. */
static uint64_t ticks_of_write(const struct journal *journal, uint64_t position,
                               const struct chunk_header *header)
{
    uint8_t payload[CLOCK_PAYLOAD_LIMIT_BYTES];
    size_t bytes = header->stored_bytes < sizeof payload ? header->stored_bytes : sizeof payload;
    journal_read(journal, position + CHUNK_HEADER_BYTES, payload, bytes);
    struct clock_record point = {0};
    for (struct cursor cursor = cursor_over((struct span){payload, bytes});
         record_read(&cursor, CHUNK_CLOCK, &point);)
        continue;
    return point.ticks;
}

/* Drops whole writes from the tail until `bytes` more will fit. */
static void make_room(const struct journal *journal, size_t bytes)
{
    uint64_t head = shared()->head;
    uint64_t tail = shared()->tail;
    while (tail < head) {
        struct chunk_header header;
        if (!journal_read_header(journal, tail, &header)) {
            shared()->lost_ticks = clock_ticks();
            tail = head;
            break;
        }
        if (header.kind == CHUNK_CLOCK && head - tail + bytes <= journal->capacity_bytes)
            break;
        if (header.kind == CHUNK_CLOCK)
            shared()->lost_ticks = ticks_of_write(journal, tail, &header);
        tail += CHUNK_HEADER_BYTES + header.stored_bytes;
    }
    move_tail(tail);
}

int journal_enlarge(struct journal *journal, uint64_t bytes)
{
    make_room(journal, journal->capacity_bytes);
    return journal_restart(journal, bytes);
}

static int reserve(struct journal *journal, uint64_t end)
{
    if (end <= journal->reserved_bytes || journal->reserved_bytes == journal->capacity_bytes)
        return 0;
    uint64_t bytes = FIRST_RESERVE_BYTES;
    while (bytes < end)
        bytes *= 2;
    bytes = bytes < journal->capacity_bytes ? bytes : journal->capacity_bytes;
    int error = live_area_reserve(journal->memory, journal->reserved_bytes,
                                  bytes - journal->reserved_bytes);
    journal->reserved_bytes = error ? journal->reserved_bytes : bytes;
    return error;
}

int journal_append(struct journal *journal, struct span chunks)
{
    if (journal_used_bytes() + chunks.bytes > journal->capacity_bytes)
        make_room(journal, chunks.bytes);
    uint64_t head = shared()->head;
    int error = reserve(journal, head % journal->capacity_bytes + chunks.bytes);
    if (error || chunks.bytes == 0)
        return error;
    size_t first = bytes_until_wrap(journal, head, chunks.bytes);
    memcpy((char *)journal->memory.at + head % journal->capacity_bytes, chunks.data, first);
    memcpy(journal->memory.at, (const char *)chunks.data + first, chunks.bytes - first);
    shared()->head = head + chunks.bytes;
    return 0;
}
