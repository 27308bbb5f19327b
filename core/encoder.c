#include "core/encoder.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "core/memory.h"
#include "core/slot.h"

enum {
    /* With its framing, a chunk's times fill one zstd block. */
    CHUNK_EVENTS_TARGET = (1 << 17) - 4,
    RUN_FRAMING_EVENTS = 3,
    GROUP_SLOTS = 8,
    MATCH_TABLE_ORDER = 13,
    PREFETCH_BYTES = 2048,
    EVENTS_CAPACITY = CHUNK_EVENTS_TARGET + RUN_FRAMING_EVENTS + GROUP_SLOTS,
    ARGUMENTS_TARGET_BYTES = 1 << 20,
    SYMBOL_LIMIT = 1 << 16,
};

struct encoder {
    struct address_ids ids;
    ZSTD_CCtx *zstd;
    void *zstd_space;
    size_t zstd_bytes;

    uint32_t count;
    uint64_t calls_and_exits;
    struct buffer arguments, payload;
    uint16_t symbols[EVENTS_CAPACITY];
    uint8_t times[EVENTS_CAPACITY];
};

void encoder_forget_addresses(struct encoder *encoder)
{
    address_ids_forget(&encoder->ids);
}

struct encoder *encoder_create(function_resolver *resolve, void *context)
{
    struct encoder *encoder = memory_resize(NULL, 0, sizeof *encoder);
    if (!encoder)
        return NULL;
    address_ids_init(&encoder->ids, resolve, context);
    encoder->zstd_bytes = ZSTD_estimateCCtxSize(1);
    encoder->zstd_space = memory_resize(NULL, 0, encoder->zstd_bytes);
    if (encoder->zstd_space)
        encoder->zstd = ZSTD_initStaticCCtx(encoder->zstd_space, encoder->zstd_bytes);
    if (!encoder->zstd) {
        encoder_destroy(encoder);
        return NULL;
    }
    return encoder;
}

void encoder_destroy(struct encoder *encoder)
{
    if (!encoder)
        return;
    address_ids_deinit(&encoder->ids);
    if (encoder->zstd_space)
        memory_resize(encoder->zstd_space, encoder->zstd_bytes, 0);
    buffer_deinit(&encoder->arguments);
    buffer_deinit(&encoder->payload);
    memory_resize(encoder, sizeof *encoder, 0);
}

ZSTD_CCtx *encoder_zstd(struct encoder *encoder)
{
    return encoder->zstd;
}

/* Keeps room above the top for a group of entries. */
static bool make_stack_room(struct encoder_stream *stream)
{
    if (stream->depth + 1 + GROUP_SLOTS < stream->capacity)
        return true;
    uint32_t capacity = stream->capacity ? stream->capacity * 2 : 32;
    uint32_t *frames =
        memory_resize(stream->frames, stream->capacity * sizeof *frames, capacity * sizeof *frames);
    if (!frames)
        return false;
    stream->frames = frames;
    stream->capacity = capacity;
    return true;
}

bool encoder_stream_push(struct encoder_stream *stream, uint32_t frame)
{
    if (!make_stack_room(stream))
        return false;
    stream->frames[stream->depth++] = frame;
    return true;
}

void encoder_stream_deinit(struct encoder_stream *stream)
{
    if (stream->frames)
        memory_resize(stream->frames, stream->capacity * sizeof *stream->frames, 0);
    *stream = (struct encoder_stream){0};
}

static void put_untimed(struct encoder *encoder, uint32_t symbol)
{
    encoder->symbols[encoder->count] = (uint16_t)symbol;
    encoder->times[encoder->count++] = TIME_UNTIMED;
}

static void put_event(struct encoder *encoder, uint32_t symbol, uint64_t ticks)
{
    encoder->symbols[encoder->count] = (uint16_t)symbol;
    encoder->times[encoder->count++] = ticks < TIME_UNTIMED ? (uint8_t)ticks : TIME_IN_ARGUMENTS;
    if (ticks >= TIME_UNTIMED)
        buffer_put_varint(&encoder->arguments, ticks);
}

static void put_argument(struct encoder *encoder, uint64_t value)
{
    buffer_put_varint(&encoder->arguments, value);
}

static void put_fence(struct encoder *encoder, uint64_t ticks)
{
    put_event(encoder, EVENT_FENCE, 0);
    put_argument(encoder, 1);
    put_argument(encoder, ticks);
}

/* Time never runs backward in a stream, even if the clocks of two cores disagree. */
static uint64_t advance_to(struct encoder_stream *stream, uint64_t slot)
{
    uint64_t ticks = stream->epoch << EPOCH_SHIFT | (slot & SLOT_LOW_MASK);
    uint64_t elapsed = ticks > stream->ticks ? ticks - stream->ticks : 0;
    stream->ticks += elapsed;
    return elapsed;
}

static enum encoder_status push_function(struct encoder *encoder, struct encoder_stream *stream,
                                         uint64_t address, bool untimed)
{
    if (address <= SLOT_MARK || stream->depth >= LIMIT_STACK_FRAMES)
        return ENCODER_BAD_SLOTS;
    uint32_t id = address_ids_get(&encoder->ids, address);
    return id && encoder_stream_push(stream, id * 2 + untimed) ? ENCODER_OK : ENCODER_NO_MEMORY;
}

static enum encoder_status encode_call(struct encoder *encoder, struct encoder_stream *stream,
                                       uint64_t slot)
{
    uint64_t address = slot >> SLOT_VALUE_SHIFT;
    bool untimed = slot & SLOT_UNTIMED_BIT;
    uint32_t symbol = EVENT_EXIT;
    if (address != SLOT_EXIT) {
        enum encoder_status status = push_function(encoder, stream, address, untimed);
        if (status != ENCODER_OK)
            return status;
        symbol = stream->frames[stream->depth - 1] / 2 + EVENT_FIRST_FUNCTION;
    } else if (stream->depth == 0) {
        return ENCODER_BAD_SLOTS;
    } else {
        stream->depth--;
    }

    uint32_t stored = symbol < SYMBOL_LIMIT ? symbol : EVENT_ENTER_WIDE;
    if (untimed)
        put_untimed(encoder, stored);
    else
        put_event(encoder, stored, advance_to(stream, slot));
    if (stored == EVENT_ENTER_WIDE) {
        put_argument(encoder, 1);
        put_argument(encoder, symbol - EVENT_FIRST_FUNCTION);
    }
    encoder->calls_and_exits++;
    return ENCODER_OK;
}

/* The general case: any one slot, which gives at most one event. */
static enum encoder_status encode_slot(struct encoder *encoder, struct encoder_stream *stream,
                                       uint64_t slot)
{
    uint64_t value = slot >> SLOT_VALUE_SHIFT;
    if (!(slot & SLOT_UNTIMED_BIT)) {
        if (value != SLOT_MARK)
            return encode_call(encoder, stream, slot);
        put_event(encoder, EVENT_MARK, advance_to(stream, slot));
        put_argument(encoder, 0);
        return ENCODER_OK;
    }

    uint64_t kind = slot & SLOT_LOW_MASK;
    switch (kind) {
    case SLOT_CALL:
        return encode_call(encoder, stream, slot);
    case SLOT_EPOCH:
        stream->epoch = value;
        return ENCODER_OK;
    case SLOT_PAUSE:
    case SLOT_WAIT:
        stream->ticks += value;
        put_event(encoder, kind == SLOT_PAUSE ? EVENT_PAUSE : EVENT_WAIT, value);
        put_argument(encoder, 0);
        return ENCODER_OK;
    case SLOT_SWITCH:
        stream->stack_id = value;
        stream->depth = 0;
        put_event(encoder, EVENT_SWITCH, 0);
        put_argument(encoder, 1);
        put_argument(encoder, value);
        return ENCODER_OK;
    case SLOT_FENCE:
        stream->fence_ticks = value;
        put_fence(encoder, value);
        return ENCODER_OK;
    case SLOT_RESUME:
    case SLOT_RESUME_UNTIMED: {
        enum encoder_status status =
            push_function(encoder, stream, value, kind == SLOT_RESUME_UNTIMED);
        if (status != ENCODER_OK)
            return status;
        put_event(encoder, EVENT_RESUME, 0);
        put_argument(encoder, 1);
        put_argument(encoder, stream->frames[stream->depth - 1]);
        return ENCODER_OK;
    }
    default:
        return ENCODER_BAD_SLOTS;
    }
}

#ifdef __SSE2__
/* The low 16 bits of each slot of a group. Untimed ones are negative. */
static inline __m128i lows_of(const uint64_t *slots)
{
    __m128i halves[2];
    for (size_t i = 0; i < 2; i++) {
        const float *words = (const float *)(const void *)(slots + 4 * i);
        __m128 even = _mm_shuffle_ps(_mm_loadu_ps(words), _mm_loadu_ps(words + 4), 0x88);
        halves[i] = _mm_srai_epi32(_mm_slli_epi32(_mm_castps_si128(even), 16), 16);
    }
    return _mm_packs_epi32(halves[0], halves[1]);
}

/* Stores the symbols of a group's slots and applies them to the stack, up to the first that is not
 * an exit from a frame or an entry to a recent function. */
static inline __attribute__((always_inline)) size_t
follow_calls(struct encoder *encoder, const uint64_t *slots, uint16_t *symbols, uint32_t *frames,
             int64_t *depth, bool has_untimed)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP_SLOTS; i++) {
        uint64_t address = slots[i] >> SLOT_VALUE_SHIFT;
        const struct recent_address *recent = address_ids_recent(&encoder->ids, address);
        uint32_t low = (uint16_t)slots[i];
        if (__builtin_expect(recent->address != address, 0) ||
            (has_untimed && low > SLOT_UNTIMED_BIT))
            return i;
        symbols[i] = recent->symbol;
        frames[*depth] = recent->frame + (has_untimed ? low >> EPOCH_SHIFT : 0);
        *depth += recent->depth_step;
        if (__builtin_expect(*depth < 0, 0)) {
            *depth = 0;
            return i;
        }
    }
    return GROUP_SLOTS;
}

/* Nearly every slot, a group at a time. Returns how many it took before one that needs encode_slot.
 * The running maximum of the stamps carries the time over untimed slots, and keeps it from going
 * back. */
static size_t encode_groups(struct encoder *encoder, struct encoder_stream *stream,
                            const uint64_t *slots, size_t count)
{
    uint64_t epoch_ticks = stream->epoch << EPOCH_SHIFT;
    int64_t lead_ticks = (int64_t)(stream->ticks - epoch_ticks);
    if (lead_ticks > SLOT_LOW_MASK)
        return 0;
    /* Until the epoch's first stamp, only untimed slots may pass. */
    bool awaits_stamp = lead_ticks < 0;
    __m128i last = _mm_set1_epi16((int16_t)(awaits_stamp ? 0 : lead_ticks));
    uint16_t *symbols = encoder->symbols + encoder->count;
    uint8_t *times = encoder->times + encoder->count;
    uint32_t *frames = stream->frames;
    int64_t depth = stream->depth;
    int64_t room = (int64_t)stream->capacity - GROUP_SLOTS;
    size_t done = 0;
    while (count - done >= GROUP_SLOTS && depth < room) {
        __builtin_prefetch((const void *)((uintptr_t)(slots + done) + PREFETCH_BYTES), 0, 0);
        __m128i lows = lows_of(slots + done);
        __m128i untimed = _mm_srai_epi16(lows, 15);
        int untimed_bits = _mm_movemask_epi8(untimed);
        if (awaits_stamp && untimed_bits != UINT16_MAX)
            break;
        size_t taken =
            untimed_bits
                ? follow_calls(encoder, slots + done, symbols + done, frames, &depth, true)
                : follow_calls(encoder, slots + done, symbols + done, frames, &depth, false);

        __m128i now = _mm_max_epi16(lows, last);
        now = _mm_max_epi16(now, _mm_slli_si128(now, 2));
        now = _mm_max_epi16(now, _mm_slli_si128(now, 4));
        now = _mm_max_epi16(now, _mm_slli_si128(now, 8));
        __m128i elapsed = _mm_sub_epi16(now, _mm_max_epi16(_mm_slli_si128(now, 2), last));
        __m128i is_long = _mm_cmpgt_epi16(elapsed, _mm_set1_epi16(TIME_UNTIMED - 1));
        __m128i codes = _mm_or_si128(_mm_or_si128(elapsed, _mm_srli_epi16(is_long, 8)),
                                     _mm_and_si128(untimed, _mm_set1_epi16(TIME_UNTIMED)));
        _mm_storel_epi64((__m128i *)(times + done), _mm_packus_epi16(codes, codes));

        if (__builtin_expect(taken < GROUP_SLOTS || _mm_movemask_epi8(is_long), 0)) {
            int16_t lanes[GROUP_SLOTS];
            _mm_storeu_si128((__m128i *)lanes, elapsed);
            int16_t ticks = (int16_t)_mm_cvtsi128_si32(last);
            for (size_t i = 0; i < taken; ticks = (int16_t)(ticks + lanes[i++]))
                if (lanes[i] >= TIME_UNTIMED)
                    put_argument(encoder, (uint64_t)lanes[i]);
            now = _mm_set1_epi16(ticks);
        }
        last = _mm_shuffle_epi32(_mm_shufflehi_epi16(now, 0xff), 0xff);
        done += taken;
        if (taken < GROUP_SLOTS)
            break;
    }
    stream->depth = (uint32_t)depth;
    if (!awaits_stamp)
        stream->ticks = epoch_ticks + (uint16_t)_mm_cvtsi128_si32(last);
    encoder->count += (uint32_t)done;
    encoder->calls_and_exits += done;
    return done;
}
#endif

static enum encoder_status encode_slots(struct encoder *encoder, struct encoder_stream *stream,
                                        const uint64_t *slots, size_t count)
{
    for (size_t i = 0; i < count; i++) {
#ifdef __SSE2__
        i += encode_groups(encoder, stream, slots + i, count - i);
        if (i == count)
            break;
#endif
        enum encoder_status status = encode_slot(encoder, stream, slots[i]);
        if (status != ENCODER_OK)
            return status;
    }
    return ENCODER_OK;
}

/* A new thread's time starts at its first stamp, or with the epoch if that has no stamp yet. */
static uint64_t first_ticks(const struct encoder_stream *stream, const uint64_t *ring,
                            uint32_t mask, uint32_t cursor)
{
    uint64_t epoch = stream->epoch;
    for (uint32_t position = stream->position; position != cursor; position++) {
        uint64_t slot = ring[position & mask];
        if (!(slot & SLOT_UNTIMED_BIT))
            return epoch << EPOCH_SHIFT | (slot & SLOT_LOW_MASK);
        if ((slot & SLOT_LOW_MASK) == SLOT_EPOCH)
            epoch = slot >> SLOT_VALUE_SHIFT;
    }
    return epoch << EPOCH_SHIFT;
}

enum encoder_status encoder_add_run(struct encoder *encoder, struct encoder_stream *stream,
                                    const uint64_t *ring, uint32_t ring_slots, uint32_t cursor)
{
    if (stream->position == cursor || encoder_is_full(encoder))
        return ENCODER_OK;
    if (cursor - stream->position > ring_slots)
        return ENCODER_BAD_SLOTS;
    if (!make_stack_room(stream))
        return ENCODER_NO_MEMORY;
    if (stream->ticks == 0)
        stream->ticks = first_ticks(stream, ring, ring_slots - 1, cursor);

    uint32_t left = cursor - stream->position;
    if (left > CHUNK_EVENTS_TARGET - encoder->count)
        left = CHUNK_EVENTS_TARGET - encoder->count;

    put_event(encoder, EVENT_RUN, 0);
    put_argument(encoder, 3 + (uint64_t)stream->depth);
    put_argument(encoder, stream->thread);
    put_argument(encoder, stream->ticks);
    put_argument(encoder, stream->stack_id);
    for (uint32_t i = 0; i < stream->depth; i++)
        put_argument(encoder, stream->frames[i]);
    if (stream->fence_ticks)
        put_fence(encoder, stream->fence_ticks);

    while (left) {
        uint32_t index = stream->position & (ring_slots - 1);
        uint32_t count = left < ring_slots - index ? left : ring_slots - index;
        enum encoder_status status = encode_slots(encoder, stream, ring + index, count);
        if (status != ENCODER_OK)
            return status;
        stream->position += count;
        left -= count;
    }

    put_event(encoder, EVENT_RUN_END, 0);
    put_argument(encoder, 2);
    put_argument(encoder, stream->position);
    put_argument(encoder, stream->epoch);
    return encoder->arguments.failed ? ENCODER_NO_MEMORY : ENCODER_OK;
}

/* Slots that announce an epoch give no event, so a chunk counts as full somewhat short of its size.
 */
bool encoder_is_full(const struct encoder *encoder)
{
    return encoder->count >= CHUNK_EVENTS_TARGET - CHUNK_EVENTS_TARGET / 16 ||
           encoder->arguments.bytes >= ARGUMENTS_TARGET_BYTES;
}

/* Times are noise with a narrow distribution: searching them for repeats costs several times what
 * entropy coding does, and saves little. */
static uint32_t put_frame(struct encoder *encoder, const void *data, size_t bytes, bool has_repeats)
{
    size_t bound = ZSTD_compressBound(bytes);
    void *room = buffer_reserve(&encoder->payload, bound);
    if (!room)
        return 0;
    ZSTD_CCtx_reset(encoder->zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, ZSTD_MINMATCH_MAX);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_hashLog,
                           has_repeats ? MATCH_TABLE_ORDER : ZSTD_HASHLOG_MIN);
    if (!has_repeats) {
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_targetLength, ZSTD_TARGETLENGTH_MAX);
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
    }
    size_t packed = ZSTD_compress2(encoder->zstd, room, bound, data, bytes);
    if (ZSTD_isError(packed)) {
        encoder->payload.failed = true;
        return 0;
    }
    encoder->payload.bytes += packed;
    return (uint32_t)packed;
}

enum encoder_status encoder_finish_chunk(struct encoder *encoder, struct hook_costs costs,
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
    fields[2] = put_frame(encoder, encoder->symbols, encoder->count * sizeof(uint16_t), true);
    fields[3] = put_frame(encoder, encoder->times, encoder->count, false);
    fields[4] = put_frame(encoder, encoder->arguments.data, encoder->arguments.bytes, true);
    if (encoder->payload.failed)
        return ENCODER_NO_MEMORY;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        fixed_store(encoder->payload.data + 4 * i, fields[i], 4);

    chunk_write(writer, CHUNK_EVENTS, buffer_span(&encoder->payload), encoder->calls_and_exits,
                NULL);
    encoder->count = 0;
    encoder->calls_and_exits = 0;
    encoder->arguments.bytes = 0;
    return writer->out.failed ? ENCODER_NO_MEMORY : ENCODER_OK;
}
