#include "core/encoder.h"

#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "core/memory.h"
#include "core/slot.h"

enum {
    CHUNK_EVENTS_TARGET = 1 << 16,
    RUN_FRAMING_EVENTS = 2,
    EVENTS_CAPACITY = CHUNK_EVENTS_TARGET + RUN_FRAMING_EVENTS + 1,
    ARGUMENTS_TARGET_BYTES = 1 << 20,
    FIRST_TABLE_ORDER = 10,
    SYMBOL_LIMIT = 1 << 16,
};

/* The key of an empty entry matches no 48-bit value. */
#define NO_ADDRESS UINT64_MAX

/* An exit is in the table too, so that entries and exits take the same branch-free path. */
struct known_address {
    uint64_t address;
    uint32_t symbol;
    int32_t depth_step;
};

struct encoder {
    function_resolver *resolve;
    void *context;
    ZSTD_CCtx *zstd;
    void *zstd_space;
    size_t zstd_bytes;

    struct known_address *table;
    unsigned table_order;
    size_t table_used;

    uint32_t count;
    uint64_t calls_and_exits;
    struct buffer arguments, payload;
    uint16_t symbols[EVENTS_CAPACITY];
    uint8_t times[EVENTS_CAPACITY];
};

static inline size_t home_of(uint64_t address, unsigned order)
{
    return (size_t)((address * 0x9e3779b97f4a7c15u) >> (64 - order));
}

static inline struct known_address *probe(struct known_address *table, unsigned order,
                                          uint64_t address)
{
    size_t index = home_of(address, order);
    while (__builtin_expect(table[index].address != address, 0) &&
           table[index].address != NO_ADDRESS)
        index = (index + 1) & (((size_t)1 << order) - 1);
    return &table[index];
}

static bool grow_table(struct encoder *encoder, unsigned order)
{
    struct known_address *table = memory_resize(NULL, 0, sizeof *table << order);
    if (!table)
        return false;
    memset(table, 0xff, sizeof *table << order);
    if (encoder->table) {
        for (size_t i = 0; i < (size_t)1 << encoder->table_order; i++)
            if (encoder->table[i].address != NO_ADDRESS)
                *probe(table, order, encoder->table[i].address) = encoder->table[i];
        memory_resize(encoder->table, sizeof *table << encoder->table_order, 0);
    }
    encoder->table = table;
    encoder->table_order = order;
    return true;
}

void encoder_forget_addresses(struct encoder *encoder)
{
    memset(encoder->table, 0xff, sizeof *encoder->table << encoder->table_order);
    *probe(encoder->table, encoder->table_order, SLOT_EXIT) =
        (struct known_address){SLOT_EXIT, EVENT_EXIT, -1};
    encoder->table_used = 1;
}

/* 0 on failure. A collision costs a mispredicted branch per call, so a small table stays sparse. */
static uint32_t function_at(struct encoder *encoder, uint64_t address)
{
    struct known_address *known = probe(encoder->table, encoder->table_order, address);
    if (known->address == address)
        return known->symbol - EVENT_FIRST_FUNCTION;
    uint32_t id = encoder->resolve(encoder->context, address);
    if (id == 0)
        return 0;
    *known = (struct known_address){address, id + EVENT_FIRST_FUNCTION, 1};
    size_t spread = encoder->table_order < 17 ? 32 : 3;
    if (++encoder->table_used * spread > (size_t)1 << encoder->table_order &&
        !grow_table(encoder, encoder->table_order + 1))
        return 0;
    return id;
}

struct encoder *encoder_create(function_resolver *resolve, void *context)
{
    struct encoder *encoder = memory_resize(NULL, 0, sizeof *encoder);
    if (!encoder)
        return NULL;
    encoder->resolve = resolve;
    encoder->context = context;
    encoder->zstd_bytes = ZSTD_estimateCCtxSize(1);
    encoder->zstd_space = memory_resize(NULL, 0, encoder->zstd_bytes);
    if (encoder->zstd_space)
        encoder->zstd = ZSTD_initStaticCCtx(encoder->zstd_space, encoder->zstd_bytes);
    if (!encoder->zstd || !grow_table(encoder, FIRST_TABLE_ORDER)) {
        encoder_destroy(encoder);
        return NULL;
    }
    encoder_forget_addresses(encoder);
    return encoder;
}

void encoder_destroy(struct encoder *encoder)
{
    if (!encoder)
        return;
    if (encoder->table)
        memory_resize(encoder->table, sizeof *encoder->table << encoder->table_order, 0);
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

/* Keeps one spare item above the top, which the fast loop writes even for an exit. */
static bool make_stack_room(struct encoder_stream *stream)
{
    if (stream->depth + 1 < stream->capacity)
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
    uint32_t id = function_at(encoder, address);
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

/* Nearly every slot: an entry to a known function or an exit, soon after the previous event.
 * Returns how many it took before one that needs encode_slot. `counting` is a constant, which keeps
 * the work for untimed calls out of the loop where there are none. */
static inline __attribute__((always_inline)) size_t encode_common(struct encoder *encoder,
                                                                  struct encoder_stream *stream,
                                                                  const uint64_t *slots,
                                                                  size_t count, bool counting)
{
    struct known_address *table = encoder->table;
    unsigned order = encoder->table_order;
    uint16_t *restrict symbols = encoder->symbols + encoder->count;
    uint8_t *restrict times = encoder->times + encoder->count;
    uint32_t *restrict frames = stream->frames;
    uint64_t depth = stream->depth;
    uint64_t depth_limit = stream->capacity - 1;
    uint64_t epoch_ticks = stream->epoch << EPOCH_SHIFT;
    uint64_t last = stream->ticks - epoch_ticks;
    if (last > SLOT_LOW_MASK && !counting)
        return 0;

    size_t i = 0;
    for (; i < count; i++) {
        uint64_t slot = slots[i];
        uint64_t address = slot >> SLOT_VALUE_SHIFT;
        uint64_t low = (uint16_t)slot;
        uint64_t untimed = counting && low == (SLOT_UNTIMED_BIT | SLOT_CALL);
        uint64_t now = untimed ? last : low;
        uint64_t elapsed = now - last;
        const struct known_address *known = probe(table, order, address);
        uint32_t symbol = known->symbol;
        uint64_t next_depth = depth + (uint64_t)(int64_t)known->depth_step;
        if (elapsed >= TIME_UNTIMED || (!untimed && low > SLOT_LOW_MASK) ||
            symbol >= SYMBOL_LIMIT || next_depth >= depth_limit)
            break;
        symbols[i] = (uint16_t)symbol;
        times[i] = untimed ? TIME_UNTIMED : (uint8_t)elapsed;
        frames[depth] = (symbol - EVENT_FIRST_FUNCTION) * 2 + (uint32_t)untimed;
        depth = next_depth;
        last = now;
    }
    stream->depth = (uint32_t)depth;
    stream->ticks = epoch_ticks + last;
    encoder->count += (uint32_t)i;
    encoder->calls_and_exits += i;
    return i;
}

static enum encoder_status encode_slots(struct encoder *encoder, struct encoder_stream *stream,
                                        const uint64_t *slots, size_t count)
{
    bool counting = false;
    for (size_t i = 0; i < count; i++) {
        i += counting ? encode_common(encoder, stream, slots + i, count - i, true)
                      : encode_common(encoder, stream, slots + i, count - i, false);
        if (i == count)
            break;
        uint64_t slot = slots[i];
        counting |= (uint16_t)slot == (SLOT_UNTIMED_BIT | SLOT_CALL);
        enum encoder_status status = encode_slot(encoder, stream, slot);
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
