/* A frame is described by the unwind codes that undo it, without a prologue and without a chain. */
#include "core/hooking/pe/pe_frames.h"

#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"
#include "core/objects/pe/pe_unwind.h"

enum { MOST_CODES = 254, KNOWN_FRAMES = 1 << 12 };

/* Laid out as Windows reads it. */
struct frame {
    uint8_t version_and_flags, prologue_bytes, count, frame_register;
    uint16_t codes[MOST_CODES];
};

static void put_slot(struct frame *frame, uint64_t slot)
{
    if (frame->count < MOST_CODES)
        frame->codes[frame->count++] = (uint16_t)slot;
}

static void put_code(struct frame *frame, unsigned operation, unsigned operand)
{
    put_slot(frame, operation << 8 | operand << 12);
}

/* A direct jump is a tail call unless its target stands inside a frame. */
static bool leaves_by(const struct pe *pe, const struct x86_instruction *jump, uint64_t end,
                      struct pe_function own)
{
    enum { THROUGH_OPERAND = 0xff };
    uint64_t target = end + (uint64_t)jump->immediate;
    struct pe_function other;
    if (jump->opcode == THROUGH_OPERAND)
        return jump->prefixes & X86_WIDE || jump->base == X86_RIP;
    if (target > own.start && target < own.end)
        return false;
    if (!pe_find_function(pe, target, &other))
        return true;
    struct span info = pe_bytes_at(pe, other.unwind);
    return target == other.start && !pe_earlier_part(pe, &other) &&
           (span_fixed(info, 1, 1) || !span_fixed(info, 2, 1));
}

static bool put_epilogue(const struct pe *pe, uint64_t offset, struct pe_function own,
                         struct frame *frame)
{
    enum { POP = 0x58 };
    uint8_t count = frame->count;
    struct span code = pe_bytes_at(pe, offset);
    struct x86_instruction next;
    for (size_t at = 0; x86_decode(span_from(code, at), &next);) {
        at += next.bytes;
        enum x86_flow flow = x86_flow_of(&next);
        if (flow == X86_RETURN || (flow == X86_JUMP && leaves_by(pe, &next, offset + at, own)))
            return true;
        if (next.map != X86_MAP_PLAIN || (next.opcode & ~7) != POP)
            break;
        put_code(frame, PE_PUSH_REGISTER, next.rm);
    }
    frame->count = count;
    return false;
}

/* A register that was moved into the frame has an offset from rsp, unless there is a frame pointer.
 * So the offset grows by what a trampoline has pushed. */
static void put_prologue(struct span info, uint64_t done_bytes, uint32_t pushed_bytes,
                         struct frame *frame)
{
    struct cursor codes = cursor_over(span_slice(info, 4, 2 * span_fixed(info, 2, 1)));
    for (struct pe_unwind_code code; pe_take_unwind_code(&codes, &code);) {
        bool is_near = code.operation == PE_SAVE_REGISTER || code.operation == PE_SAVE_VECTOR;
        if (code.done_at > done_bytes || code.operation == PE_EPILOGUE)
            continue;
        put_code(frame, code.operation + is_near, code.operand);
        if (code.operation == PE_SET_FRAME)
            frame->frame_register = (uint8_t)span_fixed(info, 3, 1);
        uint64_t more = span_fixed(code.more, 0, code.more.bytes);
        if (is_near)
            more *= code.operation == PE_SAVE_VECTOR ? 16 : 8;
        if (code.more.bytes && code.operation != PE_ALLOCATE_LARGE)
            more += pushed_bytes;
        if (code.more.bytes)
            put_slot(frame, more);
        if (is_near || code.more.bytes > 2)
            put_slot(frame, more >> 16);
    }
}

/* Returns false if the data is of a later version. */
static bool put_chain(const struct pe *pe, uint64_t offset, struct pe_function part,
                      uint32_t pushed_bytes, struct frame *frame)
{
    uint64_t done_bytes = offset - part.start;
    bool is_in_prologue = done_bytes < span_fixed(pe_bytes_at(pe, part.unwind), 1, 1);
    for (int i = 0; i < PE_LONGEST_CHAIN; i++, done_bytes = UINT8_MAX) {
        struct span info = part.unwind & 1 ? (struct span){0} : pe_bytes_at(pe, part.unwind);
        uint8_t version_and_flags = (uint8_t)span_fixed(info, 0, 1);
        if ((version_and_flags & PE_VERSION_MASK) > PE_LATEST_VERSION)
            return false;
        put_prologue(info, done_bytes, pushed_bytes, frame);
        if (pe_earlier_part(pe, &part))
            continue;
        frame->version_and_flags |= is_in_prologue && !i ? 0 : version_and_flags & PE_HAS_HANDLER;
        return true;
    }
    return false;
}

static bool describe(const struct pe *pe, uint64_t offset, uint32_t pushed_bytes,
                     struct frame *frame)
{
    frame->version_and_flags = 1;
    frame->prologue_bytes = frame->count = frame->frame_register = 0;
    if (pushed_bytes) {
        put_code(frame, PE_ALLOCATE_LARGE, 0);
        put_slot(frame, pushed_bytes / 8);
    }
    uint8_t count = frame->count;
    struct pe_function part;
    if (!pe_find_function(pe, offset, &part) || put_epilogue(pe, offset, part, frame))
        return true;
    bool is_known = put_chain(pe, offset, part, pushed_bytes, frame);
    if (!frame->frame_register || !pushed_bytes)
        return is_known;
    frame->count = count;
    return put_chain(pe, offset, part, 0, frame);
}

static size_t bytes_of(const struct frame *frame)
{
    return offsetof(struct frame, codes) + 2 * (size_t)frame->count;
}

static uint64_t hash_of(const struct frame *frame)
{
    uint64_t hash = frame->frame_register;
    for (size_t i = 0; i < frame->count; i++)
        hash = (hash + frame->codes[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

uint64_t pe_frame_at(const struct pe *pe, uint64_t offset)
{
    struct frame frame;
    if (!describe(pe, offset, 0, &frame))
        return FRAME_UNKNOWN;
    return frame.count ? hash_of(&frame) | UINT64_C(1) << 63 : FRAME_EMPTY;
}

struct output {
    const struct pe *pe;
    struct buffer *data, entries;
    uint32_t relay_stub_at;
    uint32_t *known; /* where a frame with this hash was last put */
};

static uint32_t align(struct buffer *data, size_t alignment)
{
    buffer_put(data, &(uint64_t){0}, -data->bytes % alignment);
    return (uint32_t)data->bytes;
}

static uint32_t put_frame(struct output *out, const struct frame *frame)
{
    uint32_t *known =
        &out->known[((hash_of(frame) >> 32) + frame->version_and_flags) % KNOWN_FRAMES];
    struct span bytes = {frame, bytes_of(frame)};
    bool has_handler = frame->version_and_flags & PE_HAS_HANDLER;
    if (*known && span_equal(span_slice(buffer_span(out->data), *known, bytes.bytes), bytes))
        return *known;
    uint32_t at = align(out->data, 4);
    buffer_put(out->data, bytes.data, bytes.bytes);
    align(out->data, 4);
    if (has_handler)
        buffer_put(out->data, &out->relay_stub_at, 4);
    *known = at;
    return at;
}

/* Only the program's own instructions get a handler. In a hook's call, the handler would look for
 * its function's variables in the wrong place. */
static void cover(struct output *out, struct origin origin, uint32_t start, uint32_t end)
{
    struct frame frame;
    if (start >= end ||
        !describe(out->pe, origin.original, origin_pushed_bytes(origin, start), &frame))
        return;
    if (origin.kind != ORIGIN_OF_COPY)
        frame.version_and_flags &= PE_VERSION_MASK;
    struct pe_function entry = {start, end, put_frame(out, &frame)};
    struct pe_function *last =
        out->entries.bytes ? (struct pe_function *)(out->entries.data + out->entries.bytes) - 1
                           : NULL;
    if (last && last->end == start && last->unwind == entry.unwind)
        last->end = end;
    else
        buffer_put(&out->entries, &entry, sizeof entry);
}

struct pe_trampoline_table pe_describe_trampolines(const struct pe *pe, uint32_t code_offset,
                                                   uint64_t relay, struct plan *plan)
{
    static const uint8_t RELAY_STUB[8] = {0xff, 0x25, 2};
    struct buffer known = {0};
    uint32_t end = (uint32_t)plan->trampolines.bytes;
    struct output out = {pe,
                         &plan->trampolines,
                         {0},
                         align(&plan->trampolines, 8),
                         buffer_item(&known, 0, KNOWN_FRAMES * sizeof(uint32_t))};
    buffer_put(out.data, RELAY_STUB, sizeof RELAY_STUB);
    buffer_put(out.data, &relay, sizeof relay);
    const uint64_t *rows = (const uint64_t *)plan->origins.data;
    /* The first row stands for the hooks' addresses. */
    for (size_t count = plan->origins.bytes / sizeof *rows, i = 1; out.known && i < count; i++) {
        struct origin origin = origin_unpack(rows[i]);
        uint32_t at = origin.copy, next = i + 1 < count ? origin_unpack(rows[i + 1]).copy : end;
        origin.original += code_offset;
        if (origin.kind == ORIGIN_OF_HOOK) {
            cover(&out, origin, at, at + RED_ZONE_STEP_BYTES);
            at += RED_ZONE_STEP_BYTES + 1;
            cover(&out, origin, at - 1, at);
        }
        cover(&out, origin, at, next);
    }
    struct pe_trampoline_table table = {align(out.data, 4),
                                        (uint32_t)(out.entries.bytes / sizeof(struct pe_function))};
    buffer_put(out.data, out.entries.data, out.entries.bytes);
    out.data->failed |= out.entries.failed || known.failed;
    buffer_deinit(&out.entries);
    buffer_deinit(&known);
    return table;
}
