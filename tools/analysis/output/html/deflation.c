#include "tools/analysis/output/html/deflation.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

/* The level takes a third of the time of zlib's default, for a tenth more bytes. */
enum { LEVEL = 4, MEMORY_LEVEL = 8, PIECE_BYTES = 256 << 10, FLUSH_BYTES = 16 };

/* A flush ends the piece at a whole byte, so that the next one can simply follow it. */
static void deflate_piece(const struct deflation *deflation, size_t index)
{
    struct buffer *out = &deflation->pieces[index];
    size_t left = deflation->text.bytes - index * PIECE_BYTES;
    z_stream stream = {.next_in = (const uint8_t *)deflation->text.data + index * PIECE_BYTES,
                       .avail_in = left < PIECE_BYTES ? (uInt)left : PIECE_BYTES};
    if (deflateInit2(&stream, LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)) {
        out->failed = true;
        return;
    }
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_BYTES;
    uint8_t *room = stream.next_out = malloc(stream.avail_out);
    out->failed = !room || deflate(&stream, Z_SYNC_FLUSH) != Z_OK || !stream.avail_out;
    buffer_put(out, room, stream.total_out);
    free(room);
    deflateEnd(&stream);
}

static void *deflate_pieces(void *context)
{
    struct deflation *deflation = context;
    for (size_t index; (index = deflation->next_piece++) < deflation->piece_count;)
        deflate_piece(deflation, index);
    return NULL;
}

/* A thread that cannot be started is no failure, since the others do its share. */
void deflation_start(struct deflation *deflation, struct span text, unsigned jobs)
{
    size_t count = (text.bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    *deflation = (struct deflation){text, calloc(count + 1, sizeof *deflation->pieces),
                                    .threads = calloc(count + 1, sizeof *deflation->threads)};
    deflation->piece_count = deflation->pieces ? count : 0;
    for (size_t i = 1; deflation->threads && i < jobs && i < deflation->piece_count; i++)
        deflation->thread_count += !pthread_create(&deflation->threads[deflation->thread_count],
                                                   NULL, deflate_pieces, deflation);
}

static void put_pieces(struct deflation *deflation, struct buffer *out)
{
    for (size_t i = 0; i < deflation->thread_count; i++)
        pthread_join(deflation->threads[i], NULL);
    out->failed |= !deflation->pieces;
    for (size_t i = 0; deflation->pieces && i < deflation->piece_count; i++) {
        out->failed |= deflation->pieces[i].failed;
        buffer_put(out, deflation->pieces[i].data, deflation->pieces[i].bytes);
        buffer_deinit(&deflation->pieces[i]);
    }
    free(deflation->pieces);
    free(deflation->threads);
}

void deflation_finish(struct deflation *deflations, size_t count, struct buffer *out)
{
    static const uint8_t HEADER[] = {0x78, 0x5e}, EMPTY_LAST_BLOCK[] = {3, 0};
    uLong check = adler32(0, NULL, 0);
    for (size_t i = 0; i < count; i++) {
        check = adler32_z(check, deflations[i].text.data, deflations[i].text.bytes);
        deflate_pieces(&deflations[i]);
    }
    buffer_put(out, HEADER, sizeof HEADER);
    for (size_t i = 0; i < count; i++)
        put_pieces(&deflations[i], out);
    buffer_put(out, EMPTY_LAST_BLOCK, sizeof EMPTY_LAST_BLOCK);
    for (int shift = 24; shift >= 0; shift -= 8)
        buffer_put(out, &(uint8_t){(uint8_t)(check >> shift)}, 1);
}
