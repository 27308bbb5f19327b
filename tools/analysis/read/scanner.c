#include "tools/analysis/read/scanner.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/base/cursor.h"
#include "core/format/live.h"
#include "tools/analysis/base/regular_file.h"

/* Most of the time, this is enough for the few records between two events chunks. */
enum { PEEK_BYTES = 512 };
enum { FIRST_READ_BYTES = 4 << 10, READ_BYTES = 256 << 10, FIRST_CHUNK_WITHIN_BYTES = 128 << 10 };

static size_t available(const struct scanner *scanner)
{
    return scanner->window.bytes - scanner->start;
}

static const uint8_t *unconsumed(const struct scanner *scanner)
{
    return scanner->window.data + scanner->start;
}

static uint64_t position(const struct scanner *scanner)
{
    return scanner->read_bytes - available(scanner);
}

static ssize_t read_on(const struct scanner *scanner, void *room, size_t bytes)
{
    return scanner->is_seekable ? pread(scanner->descriptor, room, bytes,
                                        (off_t)(scanner->base_offset + scanner->read_bytes))
                                : read(scanner->descriptor, room, bytes);
}

/* The window grows with the bytes that arrive, not with what a header claims. The first read is
 * small because some callers want only the first chunk. */
static bool fill(struct scanner *scanner, size_t bytes)
{
    struct buffer *window = &scanner->window;
    while (available(scanner) < bytes && !scanner->at_end) {
        if (scanner->start) {
            memmove(window->data, unconsumed(scanner), available(scanner));
            window->bytes -= scanner->start;
            scanner->start = 0;
        }
        size_t wanted = scanner->read_bytes ? READ_BYTES : FIRST_READ_BYTES;
        if (scanner->skips_events && bytes < FIRST_READ_BYTES)
            wanted = FIRST_READ_BYTES;
        void *room = buffer_reserve(window, wanted);
        ssize_t got = room ? read_on(scanner, room, wanted) : 0;
        if (got > 0) {
            window->bytes += (size_t)got;
            scanner->read_bytes += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            scanner->at_end = true;
            scanner->damage.read_error = got < 0 ? errno : 0;
        }
    }
    return available(scanner) >= bytes;
}

static bool has_early_chunk(struct scanner *scanner)
{
    struct chunk_header header;
    for (size_t at = 0; at < FIRST_CHUNK_WITHIN_BYTES && fill(scanner, at + CHUNK_HEADER_BYTES);
         at++)
        if (chunk_header_read(unconsumed(scanner) + at, &header))
            return true;
    return false;
}

static void skip(struct scanner *scanner, size_t bytes)
{
    scanner->start += bytes;
    scanner->trailing_bytes += bytes;
}

enum scanner_start scanner_begin(struct scanner *scanner, uint32_t *version)
{
    *version = FORMAT_VERSION;
    if (!fill(scanner, FILE_HEADER_BYTES)) {
        size_t bytes =
            available(scanner) < FILE_MAGIC_BYTES ? available(scanner) : FILE_MAGIC_BYTES;
        if (bytes == 0)
            return SCANNER_EMPTY;
        return memcmp(unconsumed(scanner), FILE_MAGIC, bytes) ? SCANNER_FOREIGN : SCANNER_TRACE;
    }
    enum file_header_status status = file_header_read(unconsumed(scanner), version);
    struct cursor magic = cursor_over((struct span){unconsumed(scanner), FILE_MAGIC_BYTES});
    if (cursor_fixed(&magic, FILE_MAGIC_BYTES) == LIVE_MAGIC)
        return SCANNER_LIVE_FILE;
    if (*version == 0 || (status == FILE_HEADER_FOREIGN && !has_early_chunk(scanner)))
        return SCANNER_FOREIGN;
    scanner->damage.file_header = status != FILE_HEADER_SOUND;
    /* If the header is gone altogether, a chunk may start in its place. */
    if (status != FILE_HEADER_FOREIGN)
        scanner->start += FILE_HEADER_BYTES;
    return SCANNER_TRACE;
}

static void skip_to_magic(struct scanner *scanner)
{
    const uint8_t *rest = unconsumed(scanner) + 1;
    const uint8_t *found = memmem(rest, available(scanner) - 1, CHUNK_MAGIC, CHUNK_MAGIC_BYTES);
    skip(scanner, found ? (size_t)(found - rest) + 1 : available(scanner) - CHUNK_MAGIC_BYTES + 1);
}

/* Skips a payload only if a sound header follows it, which shows that the payload has its full
 * length. */
static bool skip_payload(struct scanner *scanner, const struct chunk_header *header)
{
    size_t bytes = CHUNK_HEADER_BYTES + header->stored_bytes;
    if (!scanner->skips_events || !scanner->is_seekable || header->kind != CHUNK_EVENTS ||
        scanner->trailing_bytes || available(scanner) >= bytes)
        return false;
    uint8_t peeked[PEEK_BYTES];
    uint64_t next = position(scanner) + bytes;
    ssize_t got =
        pread(scanner->descriptor, peeked, sizeof peeked, (off_t)(scanner->base_offset + next));
    if (got < CHUNK_HEADER_BYTES || !chunk_header_read(peeked, &(struct chunk_header){0}))
        return false;
    scanner->window.bytes = scanner->start = 0;
    buffer_put(&scanner->window, peeked, (size_t)got);
    scanner->read_bytes = next + (size_t)got;
    return true;
}

/* A sound header may be followed by only a part of its payload, and then by sound chunks. The
 * search therefore goes on inside a payload that is short or wrong. */
static bool find_sound_chunk(struct scanner *scanner, struct scanned_chunk *chunk)
{
    bool is_torn = true;
    for (; fill(scanner, CHUNK_HEADER_BYTES); skip_to_magic(scanner)) {
        bool has_header = chunk_header_read(unconsumed(scanner), &chunk->header);
        chunk->offset = position(scanner);
        if (has_header && skip_payload(scanner, &chunk->header)) {
            chunk->payload = (struct span){NULL, chunk->header.stored_bytes};
            return true;
        }
        bool is_whole =
            has_header && fill(scanner, CHUNK_HEADER_BYTES + chunk->header.stored_bytes);
        const uint8_t *payload = unconsumed(scanner) + CHUNK_HEADER_BYTES;
        if (is_whole && chunk_payload_is_sound(&chunk->header, payload)) {
            chunk->payload = (struct span){payload, chunk->header.stored_bytes};
            scanner->start += CHUNK_HEADER_BYTES + chunk->payload.bytes;
            scanner->damage.unsound_bytes += scanner->trailing_bytes;
            scanner->trailing_bytes = 0;
            return true;
        }
        if (scanner->trailing_bytes == 0)
            is_torn = has_header && !is_whole;
    }
    if (available(scanner) || scanner->trailing_bytes) {
        skip(scanner, available(scanner));
        *(is_torn ? &scanner->damage.torn_bytes : &scanner->damage.unsound_bytes) +=
            scanner->trailing_bytes;
    }
    return false;
}

static void skip_to_extent(struct scanner *scanner)
{
    uint64_t at = position(scanner);
    while (scanner->extent_count && scanner->extents->offset + scanner->extents->bytes <= at) {
        scanner->extents++;
        scanner->extent_count--;
    }
    uint64_t offset = scanner->extent_count ? scanner->extents->offset : at;
    if (offset > scanner->read_bytes) {
        scanner->window.bytes = scanner->start = 0;
        scanner->read_bytes = offset;
    } else if (offset > at) {
        scanner->start += (size_t)(offset - at);
    }
}

bool scanner_next(struct scanner *scanner, struct scanned_chunk *chunk)
{
    struct scanner_damage *damage = &scanner->damage;
    skip_to_extent(scanner);
    bool is_finished = damage->second_trace || (scanner->at_end && available(scanner) == 0);
    while (!is_finished && !(scanner->end_offset && position(scanner) >= scanner->end_offset) &&
           find_sound_chunk(scanner, chunk)) {
        if (scanner->end_offset && chunk->offset >= scanner->end_offset)
            break;
        uint32_t missing =
            scanner->is_unnumbered ? 0 : chunk->header.sequence - (uint32_t)scanner->next_number;
        if (missing <= UINT32_MAX / 2) {
            chunk->number = scanner->next_number + missing;
            scanner->next_number = chunk->number + 1;
            damage->missing_chunks += missing;
            damage->after_last_hole = missing ? chunk->number : damage->after_last_hole;
            return true;
        }
        is_finished = damage->second_trace = chunk->header.kind == CHUNK_PROCESS;
        damage->repeated_chunks += !is_finished;
    }
    return false;
}

void scanner_take_rest(struct scanner *scanner, struct buffer *rest)
{
    if (!scanner->rest_offset)
        scanner->rest_offset = position(scanner);
    if (scanner->is_seekable) {
        scanner->read_bytes = scanner->rest_offset;
        scanner->window.bytes = scanner->start = 0;
        scanner->at_end = false;
    }
    fill(scanner, SIZE_MAX);
    if (scanner->start)
        memmove(scanner->window.data, unconsumed(scanner), available(scanner));
    buffer_deinit(rest);
    *rest = scanner->window;
    rest->bytes -= scanner->start;
    scanner->window = (struct buffer){0};
    scanner->start = 0;
}

int scanner_move_to_file(struct scanner *scanner, int descriptor)
{
    struct scanner pipe = {.descriptor = scanner->descriptor,
                           .at_end = scanner->at_end,
                           .read_bytes = scanner->read_bytes};
    int failure = regular_file_write(descriptor, scanner->read_bytes - scanner->window.bytes,
                                     buffer_span(&scanner->window));
    for (; !failure && fill(&pipe, 1); pipe.window.bytes = 0)
        failure = regular_file_write(descriptor, position(&pipe), buffer_span(&pipe.window));
    if (!failure)
        failure = pipe.window.failed ? ENOMEM : pipe.damage.read_error;
    scanner_deinit(&pipe);
    close(scanner->descriptor);
    scanner->descriptor = descriptor;
    scanner->is_seekable = true;
    return failure;
}

struct scanner scanner_over(struct buffer chunks)
{
    return (struct scanner){.descriptor = -1,
                            .is_unnumbered = true,
                            .window = chunks,
                            .at_end = true,
                            .read_bytes = chunks.bytes};
}

void scanner_deinit(struct scanner *scanner)
{
    buffer_deinit(&scanner->window);
}
