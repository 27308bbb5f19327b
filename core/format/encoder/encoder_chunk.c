/* Compresses the encoder's open chunk and frames it. */
#include "core/base/array.h"
#include "core/format/encoder/encoder_bulk.h"
#include "core/format/time_layers.h"
#include "core/format/time_pairs.h"

enum { MATCH_TABLE_ORDER = 13, LEAST_MATCH_BYTES = 7, FEW_BYTES = 4096 };

/* Time bytes are noise with a narrow distribution. Searching them for repeats costs several times
 * what entropy coding does and saves little, as it does for the numbers of value events. Where
 * repeats leave only a few bytes, entropy coding is not worth building its table. */
enum contents { NOISE, REPEATS, REPEATS_AND_NOISE };

static uint32_t put_frame(struct encoder *encoder, const void *data, size_t bytes,
                          enum contents contents)
{
    size_t bound = ZSTD_compressBound(bytes);
    void *room = buffer_reserve(&encoder->payload, bound);
    if (!room)
        return 0;
    ZSTD_CCtx *zstd = encoder->compressor.zstd;
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
    int level = encoder->level;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level ? level : 1);
    if (!level) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, LEAST_MATCH_BYTES);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, MATCH_TABLE_ORDER);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_targetLength, contents == REPEATS);
        if (contents == NOISE)
            compressor_expect_noise(&encoder->compressor);
    }
    size_t packed = ZSTD_compress2(zstd, room, bound, data, bytes);
    if (ZSTD_isError(packed)) {
        encoder->payload.failed = true;
        return 0;
    }
    encoder->payload.bytes += packed;
    return (uint32_t)packed;
}

static uint32_t put_symbols(struct encoder *encoder)
{
    bool is_regular = encoder->last_symbols_bytes && encoder->last_symbols_bytes < 2 * FEW_BYTES;
    return encoder->last_symbols_bytes =
               put_frame(encoder, encoder->symbols, encoder->count * sizeof(uint16_t),
                         is_regular ? REPEATS : REPEATS_AND_NOISE);
}

static uint32_t put_times(struct encoder *encoder, unsigned *layers)
{
    struct buffer *packed = &encoder->packed_times;
    bool is_mostly_untimed = encoder->counted_events > encoder->count - encoder->count / 8;
    *layers = time_layers_pack(encoder->times, encoder->count, packed);
    if (*layers)
        return put_frame(encoder, packed->data, packed->bytes,
                         is_mostly_untimed ? REPEATS_AND_NOISE : NOISE);
#ifdef __x86_64__
    if (encoder->vectors == VECTORS_READY &&
        time_pairs_pack(encoder->times, encoder->count, packed))
        return put_frame(encoder, packed->data, packed->bytes, NOISE);
#endif
    return put_frame(encoder, encoder->times, encoder->count, NOISE);
}

static enum contents contents_of_arguments(const struct encoder *encoder)
{
    if (encoder->number_bytes > encoder->arguments.bytes / 8 * 7)
        return NOISE;
    return encoder->arguments.bytes < FEW_BYTES / 4 ? REPEATS : REPEATS_AND_NOISE;
}

enum encoder_status encoder_write_chunk(struct encoder *encoder, struct hook_costs costs,
                                        struct chunk_writer *writer)
{
    if (encoder->count == 0)
        return ENCODER_OK;
    encoder->payload.bytes = 0;
    if (!buffer_reserve(&encoder->payload, EVENTS_HEADER_BYTES))
        return ENCODER_NO_MEMORY;
    encoder->payload.bytes = EVENTS_HEADER_BYTES;

    uint32_t fields[] = {encoder->count,
                         (uint32_t)encoder->arguments.bytes,
                         0,
                         0,
                         0,
                         costs.inner,
                         costs.outer,
                         costs.untimed,
                         costs.uncertainty};
    unsigned layers;
    encoder->level = writer->level;
    fields[2] = put_symbols(encoder);
    fields[3] = put_times(encoder, &layers);
    fields[4] = put_frame(encoder, encoder->arguments.data, encoder->arguments.bytes,
                          contents_of_arguments(encoder));
    if (layers)
        buffer_put_varint(&encoder->payload, layers);
    if (encoder->payload.failed)
        return ENCODER_NO_MEMORY;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fixed_store(encoder->payload.data + 4 * i, fields[i], 4);

    chunk_write(writer, CHUNK_EVENTS, buffer_span(&encoder->payload), encoder->calls_and_exits,
                NULL);
    return writer->out.failed ? ENCODER_NO_MEMORY : ENCODER_OK;
}

void encoder_clear(struct encoder *encoder)
{
    encoder->count = encoder->counted_events = 0;
    encoder->calls_and_exits = 0;
    encoder->arguments.bytes = encoder->spans.bytes = encoder->number_bytes = 0;
    encoder->last_run = (struct run_start){0};
}

enum encoder_status encoder_finish_chunk(struct encoder *encoder, struct hook_costs costs,
                                         struct chunk_writer *writer)
{
    enum encoder_status status = encoder_write_chunk(encoder, costs, writer);
    encoder_clear(encoder);
    return status;
}
