#include "core/format/decoder.h"

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/format/time_layers.h"
#include "core/format/time_pairs.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "symbols are used as they are stored");

void decoder_deinit(struct decoder *decoder)
{
    ZSTD_freeDCtx(decoder->zstd);
    buffer_deinit(&decoder->symbols);
    buffer_deinit(&decoder->times);
    buffer_deinit(&decoder->bytes);
    decoder->zstd = NULL;
}

static enum decoder_status decompress(struct decoder *decoder, struct span frame, size_t bytes,
                                      struct buffer *out)
{
    unsigned long long declared = ZSTD_getFrameContentSize(frame.data, frame.bytes);
    if (declared != bytes && declared != ZSTD_CONTENTSIZE_UNKNOWN)
        return DECODER_MALFORMED;
    if (!decoder->zstd)
        decoder->zstd = ZSTD_createDCtx();
    void *room = buffer_reserve(out, bytes);
    if (!decoder->zstd || !room)
        return DECODER_NO_MEMORY;
    size_t unpacked = ZSTD_decompressDCtx(decoder->zstd, room, bytes, frame.data, frame.bytes);
    return unpacked == bytes ? DECODER_OK : DECODER_MALFORMED;
}

enum decoder_status decoder_unpack(struct decoder *decoder, const struct chunk_header *header,
                                   struct span *payload)
{
    if (!(header->flags & CHUNK_COMPRESSED))
        return DECODER_OK;
    enum decoder_status status =
        decompress(decoder, *payload, header->plain_bytes, &decoder->bytes);
    if (status == DECODER_OK)
        *payload = (struct span){decoder->bytes.data, header->plain_bytes};
    return status;
}

static enum decoder_status take_times(struct decoder *decoder, struct span frame, size_t count,
                                      uint64_t layers)
{
    unsigned long long bytes = ZSTD_getFrameContentSize(frame.data, frame.bytes);
    if (layers > MOST_TIME_LAYERS || (layers && bytes >= count))
        return DECODER_MALFORMED;
    if (bytes >= count)
        return decompress(decoder, frame, count, &decoder->times);
    enum decoder_status status = decompress(decoder, frame, (size_t)bytes, &decoder->bytes);
    if (status != DECODER_OK)
        return status;
    if (!buffer_reserve(&decoder->times, count + TIME_LAYERS_SLACK_BYTES))
        return DECODER_NO_MEMORY;
    struct span packed = {decoder->bytes.data, (size_t)bytes};
    bool is_sound = layers
                        ? time_layers_unpack(packed, (unsigned)layers, decoder->times.data, count)
                        : time_pairs_unpack(packed, decoder->times.data, count);
    return is_sound ? DECODER_OK : DECODER_MALFORMED;
}

enum decoder_status decoder_events(struct decoder *decoder, struct span payload,
                                   struct event_block *block)
{
    struct cursor cursor = cursor_over(payload);
    uint32_t fields[EVENTS_HEADER_BYTES / 4];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = (uint32_t)cursor_fixed(&cursor, 4);
    uint32_t count = fields[0];
    uint32_t argument_bytes = fields[1];
    struct span symbols = cursor_take(&cursor, fields[2]);
    struct span times = cursor_take(&cursor, fields[3]);
    struct span arguments = cursor_take(&cursor, fields[4]);
    uint64_t layers = cursor.left ? cursor_varint(&cursor) : 0;
    if (cursor.failed || count > LIMIT_CHUNK_EVENTS || argument_bytes > LIMIT_PAYLOAD_BYTES)
        return DECODER_MALFORMED;

    enum decoder_status status =
        decompress(decoder, symbols, count * sizeof(uint16_t), &decoder->symbols);
    if (status == DECODER_OK)
        status = take_times(decoder, times, count, layers);
    if (status == DECODER_OK)
        status = decompress(decoder, arguments, argument_bytes, &decoder->bytes);
    *block = (struct event_block){
        .count = count,
        .symbols = (const void *)decoder->symbols.data,
        .times = decoder->times.data,
        .arguments = {decoder->bytes.data, argument_bytes},
        .costs = {fields[5], fields[6], fields[7], fields[8]},
    };
    return status;
}
