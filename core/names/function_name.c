#include "core/names/function_name.h"

#include <string.h>

/* Without this, libiberty.h declares basename() again, differently from the C library. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/names/borland_name.h"
#include "core/names/demangled_name.h"
#include "core/names/fortran_name.h"
#include "core/names/itanium/itanium_rewrite.h"
#include "core/names/jni_name.h"
#include "core/names/msvc/msvc_name.h"
#include "core/names/pascal_name.h"
#include "core/names/rust_name.h"

/* Back references let a short symbol expand to a name of any length, so the output has a limit. */
enum { MAX_NAME_BYTES = 16 << 20 };

/* The suffixes that GCC and Clang append, after a dot, to copies and parts of a function. A word
 * that ends in a dot here must be followed by a number. That keeps a Delphi method such as
 * `Unit.part` from being taken for a suffix. */
static const char SUFFIX_WORDS[][21] = {
    "isra.",      "constprop.", "part.",   "cold",         "lto_priv.",
    "llvm.",      "clone.",     "__uniq.", "specialized.", "cfi",
    "localalias", "_omp_fn.",   "__part.", "omp_outlined", "omp_outlined_debug__",
};

/* With `target_clones` or `target`, the suffix of each version starts with one of these words. */
static const char VERSION_WORDS[][11] = {
    "default", "arch_", "cpu_",   "_M",     "avx",   "avxvnni", "avxifma", "sse",
    "ssse",    "mmx",   "popcnt", "fma",    "bmi",   "aes",     "pclmul",  "vpclmulqdq",
    "gfni",    "xop",   "cmov",   "f16c",   "lzcnt", "movbe",   "adx",     "sha",
    "vaes",    "abm",   "rdrnd",  "rdseed", "xsave", "amx",     "ifunc",   "resolver",
};

static bool is_digit(uint64_t byte)
{
    return byte - '0' < 10;
}

/* A number or a further feature may follow, as in avx512f and fma_bmi2. */
static bool is_version(struct span word)
{
    for (size_t i = 0; i < COUNT_OF(VERSION_WORDS); i++) {
        size_t bytes = strlen(VERSION_WORDS[i]);
        uint64_t next = span_fixed(word, bytes, 1);
        if (span_starts_with(word, VERSION_WORDS[i]) &&
            (!next || next == '_' || is_digit(next) || strchr(VERSION_WORDS[i], '_')))
            return true;
    }
    return false;
}

/* Tells whether the text up to the next dot is a number or a known suffix. Any other dot belongs to
 * the name, as in "_GLOBAL__sub_I_main.cc". */
static bool starts_suffix(const char *text, size_t bytes, bool may_be_version)
{
    size_t length = 0, digits = 0;
    for (; length < bytes && text[length] != '.'; length++)
        digits += is_digit((uint8_t)text[length]);
    for (size_t i = 0; i < COUNT_OF(SUFFIX_WORDS); i++)
        if (span_equal((struct span){text, length}, span_of_text(SUFFIX_WORDS[i])) ||
            span_equal((struct span){text, length + (length < bytes)},
                       span_of_text(SUFFIX_WORDS[i])))
            return true;
    return (length > 0 && digits == length) ||
           (may_be_version && is_version((struct span){text, length}));
}

/* A version's suffix can only follow the first dot, and never in Fortran, where that dot separates
 * a module from its submodule. Two dots start no suffix, because Rust writes `..` for `::`. */
static struct span without_suffix(struct span symbol)
{
    const char *text = symbol.data;
    bool may_be_version = !fortran_name_is_mangled(symbol);
    for (size_t i = 1; i < symbol.bytes; i++) {
        if (text[i] != '.')
            continue;
        if (text[i - 1] != '.' && starts_suffix(text + i + 1, symbol.bytes - i - 1, may_be_version))
            return (struct span){text, i};
        may_be_version = false;
    }
    return symbol;
}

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

typedef int library_demangler(const char *symbol, int options, demangle_callbackref put,
                              void *context);

/* Runs one of libiberty's demanglers. It appends nothing when it returns false. */
static bool call_library(library_demangler *demangler, struct span symbol, int options,
                         struct buffer *out)
{
    if (!symbol.bytes || symbol.bytes > DEMANGLE_MAX_SYMBOL_BYTES)
        return false;
    char terminated[symbol.bytes + 1];
    memcpy(terminated, symbol.data, symbol.bytes);
    terminated[symbol.bytes] = '\0';

    size_t start = out->bytes;
    struct demangled name = {out, 0};
    if (demangler(terminated, options, collect, &name) && name.bytes <= MAX_NAME_BYTES)
        return true;
    out->bytes = start;
    return false;
}

static bool demangle_rust(struct span stem, bool with_hash, struct buffer *out)
{
    return span_starts_with(stem, "_R") ? call_library(rust_demangle_callback, stem, 0, out)
                                        : rust_name_demangle(stem, with_hash, out);
}

/* Only a symbol that starts with "_Z" is C++. libiberty would read the C function `f` as
 * `float`. */
static bool demangle_cxx(struct span symbol, int options, struct buffer *out)
{
    if (!span_starts_with(symbol, "_Z") || symbol.bytes > DEMANGLE_MAX_SYMBOL_BYTES)
        return false;
    /* The default limit refuses every symbol over 1 KiB, and templates pass that easily. */
    options |= DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (call_library(cplus_demangle_v3_callback, symbol, options, out))
        return true;
    struct buffer older = {0};
    bool is_read = itanium_rewrite(symbol, options & DMGL_PARAMS, &older) &&
                   call_library(cplus_demangle_v3_callback, buffer_span(&older), options, out);
    out->failed |= older.failed;
    buffer_deinit(&older);
    return is_read;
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

struct span function_symbol(struct span symbol)
{
    const char *mark = symbol.bytes ? memchr(symbol.data, SOURCE_NAME_MARK, symbol.bytes) : NULL;
    return mark ? (struct span){symbol.data, (size_t)(mark - (const char *)symbol.data)} : symbol;
}

bool function_stands_for(struct span given, struct span symbol)
{
    return span_equal(given, symbol) || (span_ends_with(given, RESOLVER_SUFFIX) &&
                                         span_equal(without_suffix(given), without_suffix(symbol)));
}

static struct span source_name(struct span symbol)
{
    return span_from(symbol, function_symbol(symbol).bytes + 1);
}

void function_name(struct span symbol, struct buffer *out)
{
    size_t start = out->bytes;
    struct span stem = without_suffix(symbol), known = source_name(symbol);
    if (known.bytes)
        buffer_put(out, known.data, known.bytes);
    else if (demangled_name_is_cxx(symbol))
        demangled_name_put(symbol, out);
    else if (!demangle_rust(stem, false, out) && !demangle_cxx(symbol, 0, out) &&
             !msvc_name_demangle(symbol, false, out) && !borland_name_demangle(symbol, out) &&
             !pascal_name_demangle(symbol, false, out) && !jni_name_demangle(stem, false, out) &&
             !fortran_name_demangle(stem, out))
        buffer_put(out, stem.data, stem.bytes);
    drop_abi_tags(out, start);
}

bool function_is_cxx(struct span symbol)
{
    return (span_starts_with(symbol, "_Z") && !rust_name_is_legacy(without_suffix(symbol))) ||
           span_starts_with(symbol, "?") || demangled_name_is_cxx(symbol);
}

struct span function_link_name(struct span symbol)
{
    bool has_one =
        jni_name_has_prefix(symbol) || source_name(symbol).bytes || fortran_name_is_mangled(symbol);
    return has_one ? without_suffix(function_symbol(symbol)) : (struct span){0};
}

void function_signature(struct span symbol, struct buffer *out)
{
    symbol = function_symbol(symbol);
    symbol.bytes -= span_ends_with(symbol, RESOLVER_SUFFIX) ? strlen(RESOLVER_SUFFIX) : 0;
    struct span stem = without_suffix(symbol);
    if (jni_name_demangle(stem, true, out) || demangle_rust(stem, true, out))
        buffer_put(out, (const char *)symbol.data + stem.bytes, symbol.bytes - stem.bytes);
    else if (!demangle_cxx(symbol, DMGL_PARAMS, out) && !msvc_name_demangle(symbol, true, out) &&
             !pascal_name_demangle(symbol, true, out))
        buffer_put(out, symbol.data, symbol.bytes);
}

bool function_never_returns(struct span symbol)
{
    static const char endings[] =
        "abort exit _exit _Exit quick_exit err errx verr verrx pthread_exit thrd_exit longjmp "
        "_longjmp siglongjmp __longjmp_chk __assert_fail __stack_chk_fail __chk_fail __cxa_throw "
        "__cxa_rethrow __cxa_bad_cast __cxa_bad_typeid __cxa_call_unexpected "
        "__cxa_throw_bad_array_new_length _Unwind_Resume _ZSt9terminatev ExitProcess ExitThread "
        "_CxxThrowException _endthread _endthreadex _amsg_exit _invalid_parameter_noinfo_noreturn ";
    for (const char *name = endings, *end = name; *end; name = ++end) {
        while (*end != ' ')
            end++;
        if (span_equal(symbol, (struct span){name, (size_t)(end - name)}))
            return true;
    }
    return span_starts_with(symbol, "_ZSt") && span_starts_with(span_from(symbol, 6), "__throw_");
}
