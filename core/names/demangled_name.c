#include "core/names/demangled_name.h"

#include "core/base/array.h"
#include "core/base/cursor.h"

enum { MOST_DEPTH = 64, MOST_LOCAL_DEPTH = 8 };

static const char ANONYMOUS[] = "(anonymous namespace)";
static const char THUNK[] = "[thunk]:", VCALL_THUNK[] = "[thunk]: __cdecl ";

static char byte_at(struct span text, size_t at)
{
    return (char)(at < text.bytes ? ((const char *)text.data)[at] : 0);
}

static bool has_at(struct span text, size_t at, const char *part)
{
    return span_starts_with(span_from(text, at), part);
}

static bool is_one_of(char byte, const char *set)
{
    while (*set && *set != byte)
        set++;
    return *set != 0;
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_word_byte(char byte)
{
    return is_digit(byte) || (unsigned)((byte | ' ') - 'a') < 26 || is_one_of(byte, "_$") ||
           (byte & 0x80);
}

static bool is_token(struct span text, size_t at, size_t end, const char *word)
{
    return span_equal(span_slice(text, at, end - at), span_of_text(word));
}

/* Returns the end of an operator's sign. Microsoft puts no space between the sign and template
 * arguments, as in operator<<<char> and operator<<char>, so the last `<` may open a list. */
static size_t sign_end(struct span text, size_t at)
{
    if (has_at(text, at, "()") || has_at(text, at, "[]"))
        return at + 2;
    if (byte_at(text, at) == ',')
        return at + 1;
    size_t end = at;
    while (end - at < 3 && is_one_of(byte_at(text, end), "+-*/%^&|~!=<>"))
        end++;
    bool opens_list = end > at + 1 && byte_at(text, end - 1) == '<' && end < text.bytes &&
                      (!is_one_of(byte_at(text, end), "( :'") || end - at == 3);
    return end - opens_list;
}

/* C++Builder writes `operator +=`. */
static bool has_spaced_sign(struct span text, size_t at)
{
    return byte_at(text, at) == ' ' && sign_end(text, at + 1) > at + 1;
}

/* Returns the end of a token: a word, an operator's name with its sign, or a single byte. */
static size_t token_end(struct span text, size_t at)
{
    size_t end = at;
    while (is_word_byte(byte_at(text, end)))
        end++;
    if (is_token(text, at, end, "operator"))
        return sign_end(text, end + has_spaced_sign(text, end));
    return end > at ? end : at + 1;
}

/* Returns the end of a quoted part. Microsoft's quotes nest, as in `dynamic initializer for
 * 'x''. */
static size_t quote_end(struct span text, size_t at)
{
    size_t depth = 0;
    do {
        char byte = byte_at(text, at);
        if (byte == '`' || (byte == '\'' && byte_at(text, at - 1) == ' '))
            depth++;
        else if (byte == '\'')
            depth--;
    } while (++at < text.bytes && depth);
    return at;
}

/* Returns the end of a token, or of a whole list if the token opens one. Inside parentheses '<' and
 * '>' may be comparisons, so they do not count as brackets there. */
static size_t item_end(struct span text, size_t at)
{
    if (byte_at(text, at) == '`')
        return quote_end(text, at);
    size_t angles = 0, others = 0;
    do {
        char byte = byte_at(text, at);
        if (is_one_of(byte, "([{"))
            others++;
        else if (others)
            others -= is_one_of(byte, ")]}");
        else if (byte == '<')
            angles++;
        else if (angles)
            angles -= byte == '>';
        at = token_end(text, at);
    } while (at < text.bytes && (angles || others));
    return at;
}

/* `at` follows a list of parameters. If `::` comes after the qualifiers, the function is the scope
 * of a local name, and this returns the position of the `::`. Otherwise it returns 0. */
static size_t local_scope_end(struct span text, size_t at)
{
    while (is_word_byte(byte_at(text, at)) || is_one_of(byte_at(text, at), " &"))
        at++;
    return has_at(text, at, "::") ? at : 0;
}

/* Returns the name that stands between the return type and the parameters. Text without parameters
 * has no return type either, so all of it is the name. */
static struct span name_within(struct span text)
{
    size_t start = 0;
    bool in_operator = false;
    for (size_t at = 0, end; at < text.bytes; at = end) {
        char byte = byte_at(text, at);
        if (byte == '(' && at == start && !has_at(text, at, ANONYMOUS) &&
            !(at >= strlen("decltype ") && has_at(text, at - strlen("decltype "), "decltype "))) {
            end = start = at + 1; /* void (*name(int))(char) */
            continue;
        }
        end = item_end(text, at);
        bool is_in_type = in_operator && (byte_at(text, at - 1) == ' ' || has_at(text, end, "()"));
        if (byte == '(' && at > start && !has_at(text, at, ANONYMOUS) && !is_in_type &&
            !is_token(text, start, at, "decltype")) {
            if (!local_scope_end(text, end))
                return span_slice(text, start, at - start);
            end = local_scope_end(text, end);
            in_operator = false;
        } else if (has_at(text, at, "operator") && !is_word_byte(byte_at(text, at + 8))) {
            in_operator = true;
        } else if (!in_operator && is_one_of(byte, " *&")) {
            start = end;
        }
    }
    return text;
}

struct speller {
    struct buffer *out;
    size_t start; /* where the name starts in `out` */
    /* Whether to write `>>` as `> >`. Tools that follow libiberty have done so already. */
    bool spaces_brackets;
    unsigned depth, local_depth;
    /* A bit for each depth of brackets at which a type began with `const`, which has to follow the
     * type. */
    uint64_t pending_const;
};

static char last_byte(const struct speller *speller)
{
    const struct buffer *out = speller->out;
    return (char)(out->bytes > speller->start ? out->data[out->bytes - 1] : 0);
}

static void put(struct speller *speller, const char *text)
{
    buffer_put(speller->out, text, strlen(text));
}

static void put_sign(struct speller *speller, char sign)
{
    uint64_t bit = (uint64_t)1 << speller->depth % MOST_DEPTH;
    bool has_pending_const = speller->pending_const & bit && is_one_of(sign, "*&,>)([");
    bool is_spaced = last_byte(speller) == ' ';
    if (is_spaced && (has_pending_const || is_one_of(sign, "*&,>)")))
        speller->out->bytes--;
    if (has_pending_const) {
        put(speller, is_spaced && is_one_of(sign, "([") ? " const " : " const");
        speller->pending_const &= ~bit;
    }
    if (sign == '>' && last_byte(speller) == '>' && (is_spaced || speller->spaces_brackets))
        put(speller, " ");
    buffer_put(speller->out, &sign, 1);
    if (sign == ',')
        put(speller, " ");
    speller->depth += is_one_of(sign, "<([");
    speller->depth -= speller->depth && is_one_of(sign, ">)]");
}

/* Appends our spelling of what `rest` starts with, and returns how many bytes of `rest` it used. */
static size_t put_other_spelling(struct speller *speller, struct span rest)
{
    static const char *const SPELLINGS[][2] = {
        {"class ", ""},
        {"struct ", ""},
        {"union ", ""},
        {"enum ", ""},
        {"(__cdecl ", "("},
        {"(__cdecl", "("},
        {VCALL_THUNK, ""},
        {"__cdecl", ""},
        {" __ptr64", ""},
        {"__int64", "long long"},
        {"void)", ")"},
        {"`anonymous namespace'", ANONYMOUS},
        {"`anonymous-namespace'", ANONYMOUS},
        {"`scalar deleting dtor'", "`scalar deleting destructor'"},
        {"`vector deleting dtor'", "`vector deleting destructor'"},
        {"`default ctor closure'", "`default constructor closure'"},
        {"`copy ctor closure'", "`copy constructor closure'"},
        {"`vbase dtor'", "`vbase destructor'"},
    };
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        const char *from = SPELLINGS[i][0], *to = SPELLINGS[i][1];
        size_t bytes = strlen(from);
        if (!span_starts_with(rest, from) || (*to == ')' && last_byte(speller) != '(') ||
            (is_word_byte(from[bytes - 1]) && is_word_byte(byte_at(rest, bytes))))
            continue;
        if (span_equal(span_of_text(to), span_of_text("(")) || *to == ')')
            put_sign(speller, *to);
        else
            put(speller, to);
        return bytes;
    }
    return 0;
}

/* Microsoft numbers the blocks of a function, as in `2':: or __l2::. This returns the length of
 * such a number at the start of `rest`, or 0. */
static size_t block_number_bytes(struct span rest)
{
    size_t digits = has_at(rest, 0, "`") ? 1 : has_at(rest, 0, "__l") ? 3 : 0, end = digits;
    while (digits && is_digit(byte_at(rest, end)))
        end++;
    const char *tail = digits == 1 ? "'::" : "::";
    return end > digits && has_at(rest, end, tail) ? end + strlen(tail) : 0;
}

/* Gives thunks one spelling, and returns how many bytes of `rest` it used. Tools variously write
 * `vcall'{8}', `vcall'{8, {flat}} and `vcall'{8,{flat}}' }'. A thunk that adjusts `this` gets the
 * name of its method. */
static size_t put_thunk(struct speller *speller, struct span rest)
{
    if (has_at(rest, 0, "`adjustor{") || has_at(rest, 0, "`vtordisp"))
        return quote_end(rest, 0);
    if (!has_at(rest, 0, "`vcall'{"))
        return 0;
    size_t digits_end = token_end(rest, strlen("`vcall'{"));
    struct span name = span_slice(rest, 0, digits_end);
    buffer_put(speller->out, name.data, name.bytes);
    put(speller, "}");
    size_t end = item_end(rest, strlen("`vcall'"));
    return end + (has_at(rest, end, "' }'") ? strlen("' }'") : has_at(rest, end, "'"));
}

static void spell(struct speller *speller, struct span text);

/* If a block's number follows the quoted part, the quotes hold the function that a name is local
 * to. */
static size_t put_quoted(struct speller *speller, struct span rest)
{
    size_t bytes = quote_end(rest, 0);
    if (speller->local_depth < MOST_LOCAL_DEPTH && has_at(rest, bytes, "::") &&
        block_number_bytes(span_from(rest, bytes + 2))) {
        speller->local_depth++;
        spell(speller, name_within(span_slice(rest, 1, bytes - 2)));
        speller->local_depth--;
    } else {
        buffer_put(speller->out, rest.data, bytes);
        /* Clang closes only one of the two nested quotes. */
        if (has_at(rest, 0, "`dynamic ") && !has_at(rest, bytes - 2, "''"))
            put(speller, "'");
    }
    return bytes;
}

static bool begins_type(const struct speller *speller)
{
    struct span name = span_from(buffer_span(speller->out), speller->start);
    return is_one_of(last_byte(speller), "<(") || has_at(name, name.bytes - 2, ", ") ||
           has_at(name, name.bytes - strlen("operator "), "operator ");
}

static size_t put_token(struct speller *speller, struct span rest)
{
    size_t bytes = token_end(rest, 0);
    char byte = byte_at(rest, 0), last = last_byte(speller);
    if (has_at(rest, 0, "const ") && begins_type(speller)) {
        speller->pending_const |= (uint64_t)1 << speller->depth % MOST_DEPTH;
        return strlen("const ");
    }
    if (is_word_byte(byte)) {
        if (last == '*' && has_at(rest, 0, "const"))
            put(speller, " ");
        for (size_t i = 0; i < bytes; i++)
            if (byte_at(rest, i) != ' ')
                buffer_put(speller->out, (const char *)rest.data + i, 1);
        if (last_byte(speller) == '<' && byte_at(rest, bytes) == '<')
            put(speller, " ");
    } else if (byte != ' ' || last != ' ') {
        put_sign(speller, byte);
    }
    return bytes;
}

static void spell(struct speller *speller, struct span text)
{
    while (text.bytes) {
        size_t bytes = block_number_bytes(text);
        if (!bytes)
            bytes = put_thunk(speller, text);
        if (!bytes)
            bytes = put_other_spelling(speller, text);
        if (!bytes)
            bytes = has_at(text, 0, "`") ? put_quoted(speller, text) : put_token(speller, text);
        text = span_from(text, bytes);
    }
}

/* Microsoft repeats a class's template arguments in its constructor, as in Box<int>::Box<int>. */
static void drop_repeated_arguments(struct buffer *out, size_t start)
{
    struct span name = span_from(buffer_span(out), start);
    size_t outer = 0, own = 0;
    for (size_t at = 0; at < name.bytes; at = item_end(name, at))
        if (has_at(name, at, "::") && at >= own) {
            outer = own;
            own = at + 2;
        }
    struct span owner = span_slice(name, outer, own - outer - 2);
    own += has_at(name, own, "~");
    if (!is_word_byte(byte_at(owner, 0)) || !span_equal(owner, span_slice(name, own, owner.bytes)))
        return;
    size_t kept = start + own + token_end(owner, 0);
    for (size_t at = start + own + owner.bytes; at < out->bytes; at++)
        out->data[kept++] = out->data[at];
    out->bytes = kept;
}

static bool holds(struct span text, const char *part)
{
    for (size_t at = 0; at < text.bytes; at++)
        if (byte_at(text, at) == *part && has_at(text, at, part))
            return true;
    return false;
}

bool demangled_name_is_cxx(struct span text)
{
    if (has_at(text, 0, THUNK))
        return true;
    /* The names of other languages must not pass for C++. Go and Delphi separate theirs with dots,
     * and Objective-C starts them with + or -. */
    bool starts_well = is_word_byte(byte_at(text, 0)) || has_at(text, 0, "`") ||
                       has_at(text, 0, "<lambda_") || has_at(text, 0, "<unnamed-") ||
                       has_at(text, 0, ANONYMOUS);
    for (size_t at = 0; starts_well && at < text.bytes; at++)
        if (!is_word_byte(byte_at(text, at)))
            return is_one_of(byte_at(text, at), ":<( `*&[") || has_at(text, 0, "operator");
    return false;
}

void demangled_name_put(struct span text, struct buffer *out)
{
    struct speller speller = {
        .out = out, .start = out->bytes, .spaces_brackets = holds(text, " __cdecl ")};
    if (has_at(text, 0, THUNK) && !has_at(text, 0, VCALL_THUNK))
        text = span_from(text, strlen(THUNK));
    spell(&speller, name_within(text));
    if (speller.pending_const & 1)
        put(&speller, " const");
    drop_repeated_arguments(out, speller.start);
}
