/* A legacy symbol looks like that of a C++ variable whose last part is `h` and a hash. Signs and
 * letters that a C++ symbol cannot hold are written as escapes between dollar signs. */
#include "core/names/rust_name.h"

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/utf8.h"

enum { HASH_DIGITS = 16, HASH_PART_BYTES = sizeof "17h" - 1 + HASH_DIGITS };

/* Reads a number, and returns how many digits it had. */
static size_t read_number(struct span text, unsigned base, uint64_t *value)
{
    *value = 0;
    for (size_t count = 0;; count++) {
        uint64_t byte = span_fixed(text, count, 1);
        uint64_t digit = byte - '0' < 10 ? byte - '0' : byte >= 'a' ? byte - 'a' + 10 : base;
        if (digit >= base)
            return count;
        *value = *value * base + digit;
    }
}

bool rust_name_is_legacy(struct span symbol)
{
    struct span last = span_from(symbol, symbol.bytes - HASH_PART_BYTES - 1);
    uint64_t hash;
    return span_starts_with(symbol, "_ZN") && span_starts_with(last, "17h") &&
           read_number(span_from(last, strlen("17h")), 16, &hash) == HASH_DIGITS &&
           span_ends_with(symbol, "E");
}

/* Appends the first character or escape of `rest`, and returns how many bytes of `rest` it used. */
static size_t put_character(struct span rest, struct buffer *out)
{
    static const char ESCAPES[][2][5] = {
        {"..", "::"},  {"$SP$", "@"}, {"$BP$", "*"}, {"$RF$", "&"}, {"$LT$", "<"},
        {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"}, {"$C$", ","},
    };
    for (size_t i = 0; i < COUNT_OF(ESCAPES); i++)
        if (span_starts_with(rest, ESCAPES[i][0])) {
            buffer_put(out, ESCAPES[i][1], strlen(ESCAPES[i][1]));
            return strlen(ESCAPES[i][0]);
        }
    uint64_t code = 0;
    size_t end = span_starts_with(rest, "$u") ? 2 + read_number(span_from(rest, 2), 16, &code) : 0;
    if (!code || code > 0x10ffff || span_fixed(rest, end, 1) != '$') {
        buffer_put(out, rest.data, 1);
        return 1;
    }
    uint8_t letter[UTF8_MAX_BYTES];
    buffer_put(out, letter, utf8_store(letter, (uint32_t)code));
    return end + 1;
}

bool rust_name_demangle(struct span symbol, bool with_hash, struct buffer *out)
{
    if (!rust_name_is_legacy(symbol))
        return false;
    size_t start = out->bytes, end = symbol.bytes - 1 - (with_hash ? 0 : HASH_PART_BYTES);
    struct cursor parts = cursor_over(span_slice(symbol, strlen("_ZN"), end - strlen("_ZN")));
    for (bool is_first = true; is_first || parts.left; is_first = false) {
        uint64_t bytes;
        cursor_take(&parts, read_number((struct span){parts.at, parts.left}, 10, &bytes));
        struct span part = cursor_take(&parts, bytes);
        if (!part.bytes) {
            out->bytes = start;
            return false;
        }
        buffer_put(out, "::", is_first ? 0 : 2);
        /* The compiler puts an underscore before a part that would otherwise start with a dollar
         * sign. */
        for (part = span_from(part, span_starts_with(part, "_$")); part.bytes;)
            part = span_from(part, put_character(part, out));
    }
    return true;
}
