/* Each language has its own format for a handler's data, and a program that has its C library built
 * in does not say which handler is which. So the data is read in every known format. A wrong
 * reading only adds places, and those make the patcher more careful.
 *
 * MSVC's older format for C++ needs no reader: there a catch block returns the address to resume
 * at, which its code loads as a constant. */
#include "core/hooking/pe/pe_handlers.h"

#include "core/base/cursor.h"
#include "core/objects/eh_frame.h"
#include "core/objects/pe/pe_unwind.h"

enum { MOST_ITEMS = 4096 };

struct reader {
    const struct pe *pe;
    uint32_t start;
    void (*visit)(void *context, uint64_t offset);
    void *context;
};

static bool is_code(const struct reader *reader, uint64_t offset)
{
    return pe_section_holding(reader->pe, offset).is_code;
}

/* __try in C, and try in Delphi and Free Pascal: a count, and four words for each scope. Their
 * order differs, but one is where the scope starts. */
static void read_scopes(const struct reader *reader, struct span data)
{
    struct cursor words = cursor_over(data);
    uint64_t count = cursor_fixed(&words, 4);
    for (uint64_t i = 0; count <= MOST_ITEMS && i < count; i++) {
        struct span scope = cursor_take(&words, 16);
        if (!is_code(reader, span_fixed(scope, 0, 4)) && !is_code(reader, span_fixed(scope, 4, 4)))
            return;
        reader->visit(reader->context, span_fixed(scope, 8, 4));
        reader->visit(reader->context, span_fixed(scope, 12, 4));
        /* In Pascal, the last word may lead to a list with a class and a target for each `on`. */
        uint64_t last = span_fixed(scope, 12, 4);
        struct span list = is_code(reader, last) ? (struct span){0} : pe_bytes_at(reader->pe, last);
        for (uint64_t on = span_fixed(list, 0, 4); on && on <= MOST_ITEMS; on--)
            reader->visit(reader->context, span_fixed(list, 8 * on, 4));
    }
}

/* The low bits of the first byte tell the length: one byte more for each bit that is set. */
static uint64_t take_packed(struct cursor *cursor)
{
    uint64_t first = cursor_fixed(cursor, 1);
    size_t more = (size_t)__builtin_ctzll(~first | 16);
    uint64_t rest = cursor_fixed(cursor, more);
    return more == 4 ? rest : (first | rest << 8) >> (more + 1);
}

static void read_catches(const struct reader *reader, struct span data)
{
    enum { HAS_QUALIFIERS = 1, HAS_TYPE = 2, HAS_OBJECT = 4, RESUMES_AT_OFFSETS = 8 };
    struct cursor catches = cursor_over(data);
    for (uint64_t left = take_packed(&catches); left && left <= MOST_ITEMS; left--) {
        uint64_t flags = cursor_fixed(&catches, 1);
        if (flags & HAS_QUALIFIERS)
            take_packed(&catches);
        cursor_take(&catches, flags & HAS_TYPE ? 4 : 0);
        if (flags & HAS_OBJECT)
            take_packed(&catches);
        if (!is_code(reader, cursor_fixed(&catches, 4)))
            return;
        for (uint64_t places = flags >> 4 & 3; places; places--)
            reader->visit(reader->context, flags & RESUMES_AT_OFFSETS
                                               ? cursor_fixed(&catches, 4)
                                               : reader->start + take_packed(&catches));
    }
}

/* C++ since Visual Studio 2019, for __CxxFrameHandler4. */
static void read_try_blocks(const struct reader *reader, struct span data)
{
    enum { WAS_REORDERED = 4, HAS_DESTRUCTORS = 8, HAS_TRY_BLOCKS = 16 };
    struct cursor header = cursor_over(pe_bytes_at(reader->pe, span_fixed(data, 0, 4)));
    uint64_t flags = cursor_fixed(&header, 1);
    if (!(flags & HAS_TRY_BLOCKS))
        return;
    if (flags & WAS_REORDERED)
        take_packed(&header);
    cursor_take(&header, flags & HAS_DESTRUCTORS ? 4 : 0);
    struct cursor blocks = cursor_over(pe_bytes_at(reader->pe, cursor_fixed(&header, 4)));
    for (uint64_t left = take_packed(&blocks); left && left <= MOST_ITEMS; left--) {
        for (int state = 0; state < 3; state++)
            take_packed(&blocks);
        read_catches(reader, pe_bytes_at(reader->pe, cursor_fixed(&blocks, 4)));
    }
}

/* GCC and Clang for MinGW write the table that they write on Linux. */
static bool read_landing_pads(const struct reader *reader, struct span data)
{
    struct buffer pads = {0};
    eh_frame_landing_pads(data, reader->start, &pads);
    for (size_t at = 0; at < pads.bytes; at += sizeof(struct landing_pad))
        reader->visit(reader->context, ((const struct landing_pad *)(pads.data + at))->address);
    bool is_whole = !pads.failed;
    buffer_deinit(&pads);
    return is_whole;
}

bool pe_each_landing_pad(const struct pe *pe, struct pe_function function,
                         void (*visit)(void *context, uint64_t offset), void *context)
{
    struct span info = pe_bytes_at(pe, function.unwind);
    uint64_t flags = span_fixed(info, 0, 1), codes = (span_fixed(info, 2, 1) + 1) / 2 * 2;
    if (function.unwind & 1 || flags & PE_IS_CHAINED || !(flags & PE_HAS_HANDLER))
        return true;
    struct reader reader = {pe, function.start, visit, context};
    struct span data = span_from(info, 4 + 2 * codes + 4);
    read_scopes(&reader, data);
    read_try_blocks(&reader, data);
    return read_landing_pads(&reader, data);
}
