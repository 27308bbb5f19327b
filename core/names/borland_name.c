#include "core/names/borland_name.h"

#include "core/base/array.h"
#include "core/base/cursor.h"

static void put(struct buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text));
}

/* Appends the name of a constructor, destructor or operator. `code` is what follows "$b". */
static bool put_special(struct span code, struct span owner, struct buffer *out)
{
    static const char *const SIGNS[][2] = {
        {"add$", "+"},      {"sub$", "-"},         {"mul$", "*"},    {"div$", "/"},
        {"mod$", "%"},      {"inc$", "++"},        {"dec$", "--"},   {"asg$", "="},
        {"eql$", "=="},     {"neq$", "!="},        {"lss$", "<"},    {"gtr$", ">"},
        {"leq$", "<="},     {"geq$", ">="},        {"not$", "!"},    {"land$", "&&"},
        {"lor$", "||"},     {"and$", "&"},         {"or$", "|"},     {"xor$", "^"},
        {"cmp$", "~"},      {"lsh$", "<<"},        {"rsh$", ">>"},   {"rplu$", "+="},
        {"rmin$", "-="},    {"rmul$", "*="},       {"rdiv$", "/="},  {"rmod$", "%="},
        {"rand$", "&="},    {"ror$", "|="},        {"rxor$", "^="},  {"rlsh$", "<<="},
        {"rrsh$", ">>="},   {"ind$", "*"},         {"adr$", "&"},    {"arow$", "->"},
        {"subs$", "[]"},    {"call$", "()"},       {"new$", " new"}, {"dele$", " delete"},
        {"nwa$", " new[]"}, {"dla$", " delete[]"},
    };
    if (span_starts_with(code, "ctr") || span_starts_with(code, "dtr")) {
        put(out, span_starts_with(code, "d") ? "~" : "");
        buffer_put(out, owner.data, owner.bytes);
        return owner.bytes != 0;
    }
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++)
        if (span_starts_with(code, SIGNS[i][0])) {
            put(out, "operator");
            put(out, SIGNS[i][1]);
            return true;
        }
    return false;
}

static bool put_name(struct span symbol, struct buffer *out)
{
    const char *text = symbol.data;
    struct span owner = {0};
    for (size_t start = 1, at = 1; at < symbol.bytes && text[at] != '%'; at++) {
        /* An @ separates scopes, but the helpers in Delphi's library also begin their names with
         * one. */
        if ((text[at] != '@' || at == start) && text[at] != '$')
            continue;
        struct span part = {text + start, at - start}, rest = span_from(symbol, at);
        if (!part.bytes)
            return span_starts_with(rest, "$b") && put_special(span_from(rest, 2), owner, out);
        buffer_put(out, part.data, part.bytes);
        if (text[at] == '$')
            return true;
        put(out, "::");
        owner = part;
        start = at + 1;
    }
    return false;
}

bool borland_name_demangle(struct span symbol, struct buffer *out)
{
    size_t start = out->bytes;
    if (span_starts_with(symbol, "@") && put_name(symbol, out))
        return true;
    out->bytes = start;
    return false;
}
