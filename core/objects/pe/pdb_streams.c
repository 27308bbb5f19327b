#include "core/objects/pe/pdb_streams.h"

#include "core/base/cursor.h"

static const char MAGIC[] = "Microsoft C/C++ MSF 7.00\r\n\x1a"
                            "DS\0\0";

/* The offsets of the fields in the file's header. */
enum { BLOCK_BYTES_AT = 32, DIRECTORY_BYTES_AT = 44, DIRECTORY_LIST_AT = 52 };

/* Records refer to a stream by a number of 16 bits. */
enum { MOST_STREAMS = 1 << 16 };

static uint64_t block_bytes_of(struct span file)
{
    return span_fixed(file, BLOCK_BYTES_AT, 4);
}

/* The stream directory is an array of 32-bit words: the number of streams, the size of each, and
 * then the list of each stream's blocks. The directory is itself stored in blocks. */
static uint64_t directory_word(struct span file, uint64_t index)
{
    uint64_t block_bytes = block_bytes_of(file), at = 4 * index;
    if (!block_bytes || at >= span_fixed(file, DIRECTORY_BYTES_AT, 4))
        return 0;
    uint64_t list = span_fixed(file, DIRECTORY_LIST_AT, 4) * block_bytes;
    uint64_t block = span_fixed(file, list + at / block_bytes * 4, 4);
    return span_fixed(file, block * block_bytes + at % block_bytes, 4);
}

/* Steps to the stream of that number. Unless the number is 0, `stream` must be the one before. */
static bool step_to(struct pdb_stream *stream, struct span file, uint64_t number)
{
    bool is_pdb = span_equal(span_slice(file, 0, sizeof MAGIC), (struct span){MAGIC, sizeof MAGIC});
    uint64_t count = is_pdb ? directory_word(file, 0) : 0, block_bytes = block_bytes_of(file);
    if (number >= count || number >= MOST_STREAMS || !block_bytes)
        return false;
    uint64_t list =
        number ? stream->list + (stream->bytes + block_bytes - 1) / block_bytes : 1 + count;
    uint64_t bytes = directory_word(file, 1 + number);
    *stream = (struct pdb_stream){file, bytes == UINT32_MAX ? 0 : bytes, list};
    return true;
}

/* The bytes from `start` up to `end` or to the end of their block. Empty if they are missing. */
static struct span piece_at(struct pdb_stream stream, uint64_t start, uint64_t end)
{
    uint64_t block_bytes = block_bytes_of(stream.file);
    if (start >= end || end > stream.bytes || !block_bytes)
        return (struct span){0};
    uint64_t block = directory_word(stream.file, stream.list + start / block_bytes);
    uint64_t left = block_bytes - start % block_bytes;
    /* Block 0 is the file's header, so 0 means that the directory ends too soon. */
    return block ? span_slice(stream.file, block * block_bytes + start % block_bytes,
                              end - start < left ? end - start : left)
                 : (struct span){0};
}

struct pdb_stream pdb_stream_find(struct span file, uint64_t number)
{
    struct pdb_stream stream = {0};
    for (uint64_t i = 0; i <= number; i++)
        if (!step_to(&stream, file, i))
            return (struct pdb_stream){0};
    return stream;
}

bool pdb_stream_copy(void *out, struct pdb_stream stream, uint64_t start, size_t bytes)
{
    size_t done = 0;
    for (struct span piece; (piece = piece_at(stream, start + done, start + bytes)).bytes;) {
        memcpy((uint8_t *)out + done, piece.data, piece.bytes);
        done += piece.bytes;
    }
    return done == bytes;
}

void pdb_streams_init(struct pdb_streams *streams, struct span file)
{
    *streams = (struct pdb_streams){.budget_bytes = file.bytes};
    struct pdb_stream stream = {0};
    for (uint64_t i = 0; step_to(&stream, file, i); i++)
        buffer_put(&streams->list, &stream, sizeof stream);
    streams->failed = streams->list.failed;
}

void pdb_streams_deinit(struct pdb_streams *streams)
{
    buffer_deinit(&streams->list);
}

struct span pdb_streams_read(struct pdb_streams *streams, uint64_t number, uint64_t limit_bytes,
                             struct buffer *out)
{
    struct pdb_stream stream = {0};
    span_copy_out(&stream, buffer_span(&streams->list), number * sizeof stream, sizeof stream);
    uint64_t end = stream.bytes < limit_bytes ? stream.bytes : limit_bytes;
    out->bytes = 0;
    while (!out->failed) {
        struct span piece = piece_at(stream, out->bytes, end);
        if (!piece.bytes || piece.bytes > streams->budget_bytes)
            break;
        streams->budget_bytes -= piece.bytes;
        buffer_put(out, piece.data, piece.bytes);
    }
    streams->failed |= out->failed;
    return buffer_span(out);
}
