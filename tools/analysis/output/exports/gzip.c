#include "tools/analysis/output/exports/gzip.h"

#include <errno.h>

enum { BATCH_BYTES = 64 << 10, WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8, LEVEL = 3, UNIX = 3 };

void gzip_init(struct gzip *gzip, struct output *output)
{
    *gzip = (struct gzip){.output = output};
    if (deflateInit2(&gzip->stream, LEVEL, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        output->error = ENOMEM;
    /* By default zlib writes which system it runs on, but the export must be the same on every
     * system. */
    static gz_header header = {.os = UNIX};
    deflateSetHeader(&gzip->stream, &header);
}

static void compress_plain(struct gzip *gzip, int flush)
{
    struct output *output = gzip->output;
    z_stream *stream = &gzip->stream;
    stream->next_in = gzip->plain.data;
    stream->avail_in = (uInt)gzip->plain.bytes;
    gzip->plain.bytes = 0;
    do {
        stream->next_out = buffer_reserve(&output->text, BATCH_BYTES);
        if (!stream->next_out || output->error)
            return;
        stream->avail_out = BATCH_BYTES;
        deflate(stream, flush);
        output->text.bytes += BATCH_BYTES - stream->avail_out;
        output_flush_if_full(output);
    } while (stream->avail_out == 0);
}

void gzip_flush_if_full(struct gzip *gzip)
{
    if (gzip->plain.bytes >= BATCH_BYTES)
        compress_plain(gzip, Z_NO_FLUSH);
}

void gzip_deinit(struct gzip *gzip)
{
    compress_plain(gzip, Z_FINISH);
    deflateEnd(&gzip->stream);
    output_release(gzip->output, &gzip->plain);
}
