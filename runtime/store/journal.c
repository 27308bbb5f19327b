#include "runtime/store/journal.h"

#include <string.h>

#include "core/format/chunk.h"
#include "core/format/records.h"
#include "runtime/state/clock.h"
#include "runtime/state/live_area.h"

/* Disk blocks come as they are needed, since most children that fork and exec need none. */
enum { FIRST_RESERVE_BYTES = 16 << 10, CLOCK_PAYLOAD_LIMIT_BYTES = 128 };

static struct journal {
    struct live_memory memory;
    uint64_t bytes, reserved_bytes;
} journal;

static struct live_journal *shared(void)
{
    return &live_area_header()->journal;
}

void journal_reset(void)
{
    journal = (struct journal){0};
}

/* Readers must see the move before they see anything overwritten. */
static void move_tail(uint64_t position)
{
    shared()->tail = position;
    atomic_thread_fence(memory_order_release);
}

static uint64_t size_for(uint64_t bytes)
{
    return bytes > journal.bytes ? (bytes + OS_PAGE_BYTES - 1) / OS_PAGE_BYTES * OS_PAGE_BYTES
                                 : journal.bytes;
}

/* Starting at the front again keeps the same few pages in use. */
uint64_t journal_restart_position(uint64_t bytes)
{
    uint64_t size = size_for(bytes);
    return (shared()->head + size - 1) / size * size;
}

int journal_restart(uint64_t bytes)
{
    uint64_t position = journal_restart_position(bytes);
    move_tail(position);
    shared()->head = position;
    if (bytes <= journal.bytes)
        return 0;
    struct live_memory memory = live_area_add_sparse(size_for(bytes));
    if (!memory.at)
        return OS_ERROR_NO_MEMORY;
    if (journal.memory.at)
        os_stop_sharing(journal.memory.at, journal.bytes);
    journal = (struct journal){memory, size_for(bytes), 0};
    shared()->bytes = 0;
    shared()->offset = memory.offset;
    shared()->bytes = memory.offset ? journal.bytes : 0;
    return 0;
}

/* Until the first wrap, a position lies at the same place whatever the size. */
bool journal_shrink(uint64_t least_bytes)
{
    if (journal.reserved_bytes < least_bytes || shared()->head > journal.reserved_bytes)
        return false;
    shared()->bytes = journal.bytes = journal.reserved_bytes;
    return true;
}

uint64_t journal_capacity_bytes(void)
{
    return journal.bytes;
}

uint64_t journal_used_bytes(void)
{
    return shared()->head - shared()->tail;
}

static size_t bytes_until_wrap(uint64_t position, size_t bytes)
{
    uint64_t left = journal.bytes - position % journal.bytes;
    return left < bytes ? (size_t)left : bytes;
}

void journal_read(uint64_t position, void *out, size_t bytes)
{
    size_t first = bytes_until_wrap(position, bytes);
    memcpy(out, (const char *)journal.memory.at + position % journal.bytes, first);
    memcpy((char *)out + first, journal.memory.at, bytes - first);
}

/* The last point of a clock chunk is later than every event of its write. */
static uint64_t ticks_of_write(uint64_t position, const struct chunk_header *header)
{
    uint8_t payload[CLOCK_PAYLOAD_LIMIT_BYTES];
    size_t bytes = header->stored_bytes < sizeof payload ? header->stored_bytes : sizeof payload;
    journal_read(position + CHUNK_HEADER_BYTES, payload, bytes);
    struct clock_record point = {0};
    for (struct cursor cursor = cursor_over((struct span){payload, bytes});
         record_read(&cursor, CHUNK_CLOCK, &point);)
        continue;
    return point.ticks;
}

static void make_room(size_t bytes)
{
    uint64_t head = shared()->head;
    uint64_t tail = shared()->tail;
    while (tail < head) {
        uint8_t start[CHUNK_HEADER_BYTES];
        struct chunk_header header;
        journal_read(tail, start, sizeof start);
        if (!chunk_header_read(start, &header)) {
            shared()->lost_ticks = clock_ticks();
            tail = head;
            break;
        }
        if (header.kind == CHUNK_CLOCK && head - tail + bytes <= journal.bytes)
            break;
        if (header.kind == CHUNK_CLOCK)
            shared()->lost_ticks = ticks_of_write(tail, &header);
        tail += CHUNK_HEADER_BYTES + header.stored_bytes;
    }
    move_tail(tail);
}

int journal_enlarge(uint64_t bytes)
{
    make_room(journal.bytes);
    return journal_restart(bytes);
}

static int reserve(uint64_t end)
{
    if (end <= journal.reserved_bytes || journal.reserved_bytes == journal.bytes)
        return 0;
    uint64_t bytes = FIRST_RESERVE_BYTES;
    while (bytes < end)
        bytes *= 2;
    bytes = bytes < journal.bytes ? bytes : journal.bytes;
    int error =
        live_area_reserve(journal.memory, journal.reserved_bytes, bytes - journal.reserved_bytes);
    journal.reserved_bytes = error ? journal.reserved_bytes : bytes;
    return error;
}

int journal_append(struct span chunks)
{
    if (journal_used_bytes() + chunks.bytes > journal.bytes)
        make_room(chunks.bytes);
    uint64_t head = shared()->head;
    int error = reserve(head % journal.bytes + chunks.bytes);
    if (error || chunks.bytes == 0)
        return error;
    size_t first = bytes_until_wrap(head, chunks.bytes);
    memcpy((char *)journal.memory.at + head % journal.bytes, chunks.data, first);
    memcpy(journal.memory.at, (const char *)chunks.data + first, chunks.bytes - first);
    shared()->head = head + chunks.bytes;
    return 0;
}
