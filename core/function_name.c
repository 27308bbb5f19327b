#include "core/function_name.h"

#include <string.h>

/* Without this, libiberty.h declares basename() again, differently from the C library. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "core/array.h"
#include "core/borland_name.h"
#include "core/cursor.h"
#include "core/jni_name.h"
#include "core/msvc_name.h"
#include "core/written_name.h"

/* Back references let a short symbol stand for a name of any length. */
enum { MAX_NAME_BYTES = 16 << 20 };

/* What GCC and Clang append, after a dot, to copies and parts of a function. A number follows those
 * that end in a dot here, which tells them from the methods of Delphi. */
static const char SUFFIX_WORDS[][13] = {
    "isra.",   "constprop.",   "part.", "cold",       "lto_priv.", "llvm.",   "clone.",
    "__uniq.", "specialized.", "cfi",   "localalias", "_omp_fn.",  "__part.",
};

struct demangled {
    struct buffer *out;
    size_t bytes;
};

static void collect(const char *text, size_t bytes, void *context)
{
    struct demangled *name = context;
    name->bytes += bytes;
    if (name->bytes <= MAX_NAME_BYTES)
        buffer_put(name->out, text, bytes);
}

/* Appends nothing when it returns false. Only "_Z" marks C++: a C function `f` is not `float`. */
static bool demangle(struct span symbol, int options, struct buffer *out)
{
    if (symbol.bytes < 3 || symbol.bytes > DEMANGLE_MAX_SYMBOL_BYTES ||
        memcmp(symbol.data, "_Z", 2) != 0)
        return false;
    char terminated[symbol.bytes + 1];
    memcpy(terminated, symbol.data, symbol.bytes);
    terminated[symbol.bytes] = '\0';

    /* The default limit refuses every symbol over 1 KiB, and templates pass that easily. */
    size_t start = out->bytes;
    struct demangled name = {out, 0};
    if (cplus_demangle_v3_callback(terminated, options | DMGL_NO_RECURSE_LIMIT, collect, &name) &&
        name.bytes <= MAX_NAME_BYTES)
        return true;
    out->bytes = start;
    return false;
}

static void drop_abi_tags(struct buffer *out, size_t start)
{
    static const char TAG[] = "[abi:";
    size_t kept = start;
    bool in_tag = false;
    for (size_t i = start; i < out->bytes; i++) {
        uint8_t byte = out->data[i];
        if (byte == '[' && out->bytes - i >= sizeof TAG &&
            memcmp(out->data + i, TAG, sizeof TAG - 1) == 0)
            in_tag = true;
        if (!in_tag)
            out->data[kept++] = byte;
        if (byte == ']')
            in_tag = false;
    }
    out->bytes = kept;
}

/* Whether the text up to the next dot is a number or a known word. Other dots belong to the name,
 * as in "_GLOBAL__sub_I_main.cc". */
static bool starts_suffix(const char *text, size_t bytes)
{
    size_t length = 0, digits = 0;
    for (; length < bytes && text[length] != '.'; length++)
        digits += text[length] >= '0' && text[length] <= '9';
    for (size_t i = 0; i < COUNT_OF(SUFFIX_WORDS); i++)
        if (span_equal((struct span){text, length}, span_of_text(SUFFIX_WORDS[i])) ||
            span_equal((struct span){text, length + (length < bytes)},
                       span_of_text(SUFFIX_WORDS[i])))
            return true;
    return length > 0 && digits == length;
}

static struct span without_suffix(struct span symbol)
{
    const char *text = symbol.data;
    for (size_t i = 1; i < symbol.bytes; i++)
        if (text[i] == '.' && starts_suffix(text + i + 1, symbol.bytes - i - 1))
            return (struct span){text, i};
    return symbol;
}

void function_name(struct span symbol, struct buffer *out)
{
    size_t start = out->bytes;
    struct span stem = without_suffix(symbol);
    if (written_name_is_cxx(symbol))
        written_name_put(symbol, out);
    else if (!demangle(symbol, DMGL_ANSI, out) && !msvc_name_demangle(symbol, false, out) &&
             !borland_name_demangle(symbol, out) && !jni_name_demangle(stem, false, out))
        buffer_put(out, stem.data, stem.bytes);
    drop_abi_tags(out, start);
}

bool function_is_cxx(struct span symbol)
{
    return span_starts_with(symbol, "_Z") || span_starts_with(symbol, "?") ||
           written_name_is_cxx(symbol);
}

struct span function_jni_name(struct span symbol)
{
    return jni_name_has_prefix(symbol) ? without_suffix(symbol) : (struct span){0};
}

void function_signature(struct span symbol, struct buffer *out)
{
    struct span stem = without_suffix(symbol);
    if (jni_name_demangle(stem, true, out))
        buffer_put(out, (const char *)symbol.data + stem.bytes, symbol.bytes - stem.bytes);
    else if (!demangle(symbol, DMGL_ANSI | DMGL_PARAMS, out) &&
             !msvc_name_demangle(symbol, true, out))
        buffer_put(out, symbol.data, symbol.bytes);
}
