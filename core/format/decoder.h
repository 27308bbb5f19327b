/* Decompresses the payloads of chunks and splits events chunks into their streams. It checks every
 * size that a chunk claims. It makes no OS calls. One thread at a time may use a decoder. */
#ifndef CORE_FORMAT_DECODER_H
#define CORE_FORMAT_DECODER_H

#include "core/format/encoder/encoder.h"

/* All zero is ready for use. Results point into the decoder's buffers, and last until its next
 * call. */
struct decoder {
    ZSTD_DCtx *zstd;
    struct buffer symbols, times, bytes;
};

enum decoder_status { DECODER_OK, DECODER_NO_MEMORY, DECODER_MALFORMED };

void decoder_deinit(struct decoder *decoder);

/* `payload` is the chunk's payload as it is stored, and becomes the uncompressed one. */
enum decoder_status decoder_unpack(struct decoder *decoder, const struct chunk_header *header,
                                   struct span *payload);

/* Splits the payload of an events chunk. This reuses the decoder's buffers, so the payload must
 * have been unpacked by another decoder. */
enum decoder_status decoder_events(struct decoder *decoder, struct span payload,
                                   struct event_block *block);

#endif
