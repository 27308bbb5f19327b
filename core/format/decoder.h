/* Unpacks the payloads of chunks, after checking the sizes that they claim. It makes no OS calls.
 * One thread at a time. */
#ifndef CORE_FORMAT_DECODER_H
#define CORE_FORMAT_DECODER_H

#include "core/format/encoder.h"

/* All zero is ready for use. What it gives lasts until its next call. */
struct decoder {
    ZSTD_DCtx *zstd;
    struct buffer symbols, times, bytes;
};

enum decoder_status { DECODER_OK, DECODER_NO_MEMORY, DECODER_MALFORMED };

void decoder_deinit(struct decoder *decoder);

/* Replaces a chunk's stored payload by its plain one. */
enum decoder_status decoder_unpack(struct decoder *decoder, const struct chunk_header *header,
                                   struct span *payload);

/* The payload must not be one that this decoder unpacked. */
enum decoder_status decoder_events(struct decoder *decoder, struct span payload,
                                   struct event_block *block);

#endif
