/* A symbol is UNIT_$$_ROUTINE, or UNIT$_$SCOPES_$$_ROUTINE. Each of the scopes, which are classes
 * and outer routines, but the last routine is followed by _$_. A `$` after any name starts its
 * parameters. A program stands in place of a unit with P$ before it. */
#include "core/names/pascal_name.h"

#include "core/base/cursor.h"

/* Returns the text before `mark`, and takes both off. Without the mark it takes all. */
static struct span take_until(struct span *text, const char *mark)
{
    struct span before = {text->data, 0};
    while (before.bytes < text->bytes && !span_starts_with(span_from(*text, before.bytes), mark))
        before.bytes++;
    *text = span_from(*text, before.bytes + strlen(mark));
    return before;
}

static void put_part(struct span part, struct buffer *out)
{
    struct span name = take_until(&part, "$");
    if (name.bytes) {
        buffer_put(out, ".", 1);
        buffer_put(out, name.data, name.bytes);
    }
}

/* The type of the result follows the parameters, after two dollars. */
static void put_parameters(struct span routine, struct buffer *out)
{
    struct span list = take_until(&routine, "$$");
    take_until(&list, "$");
    buffer_put(out, "(", 1);
    while (list.bytes) {
        struct span type = take_until(&list, "$");
        buffer_put(out, type.data, type.bytes);
        buffer_put(out, ", ", list.bytes ? 2 : 0);
    }
    buffer_put(out, ")", 1);
}

bool pascal_name_demangle(struct span symbol, bool with_parameters, struct buffer *out)
{
    bool is_of_program = span_starts_with(symbol, "P$") || span_starts_with(symbol, "p$");
    struct span routine = span_from(symbol, is_of_program ? 2 : 0);
    struct span scopes = take_until(&routine, "_$$_");
    struct span unit = take_until(&scopes, "$_$"), rest = unit;
    if (!routine.bytes || !unit.bytes || take_until(&rest, "$").bytes < unit.bytes)
        return false;
    buffer_put(out, unit.data, unit.bytes);
    while (scopes.bytes)
        put_part(take_until(&scopes, "_$_"), out);
    routine = span_from(routine, span_starts_with(routine, "$"));
    put_part(routine, out);
    if (with_parameters)
        put_parameters(routine, out);
    return true;
}
