#include "core/names/fortran_name.h"

#include "core/base/cursor.h"

/* Both compilers write names in lower case, and use capital letters to separate them. */
static struct span take_name(struct span *text)
{
    const char *name = text->data;
    size_t bytes = 0;
    while (bytes < text->bytes && (name[bytes] < 'A' || name[bytes] > 'Z'))
        bytes++;
    *text = span_from(*text, bytes);
    return (struct span){name, bytes};
}

void fortran_name_put_scope(struct span module, struct buffer *out)
{
    for (const char *at = module.data; module.bytes--; at++)
        buffer_put(out, *at == '.' ? "::" : at, *at == '.' ? 2 : 1);
    buffer_put(out, "::", 2);
}

/* Reads a symbol such as __plate_MOD_relax. Procedures that the compiler generates for a type may
 * have capitals in their names, as in __plate_MOD___copy_plate_Cell. */
static bool read_gfortran(struct span symbol, struct buffer *out)
{
    if (!span_starts_with(symbol, "__") || span_fixed(symbol, 2, 1) - 'a' >= 26)
        return false;
    struct span rest = span_from(symbol, 2), module = take_name(&rest);
    if (span_fixed(module, module.bytes - 1, 1) != '_' || !span_starts_with(rest, "MOD_") ||
        rest.bytes == strlen("MOD_"))
        return false;
    rest = span_from(rest, strlen("MOD_"));
    if (out) {
        fortran_name_put_scope(span_slice(module, 0, module.bytes - 1), out);
        buffer_put(out, rest.data, rest.bytes);
    }
    return true;
}

/* Reads a symbol such as _QMplateSedgeFrelaxPinner, where M starts a module, S a submodule, F a
 * host procedure and P the procedure itself. The main program is a host without a name. */
static bool read_flang(struct span symbol, struct buffer *out)
{
    if (!span_starts_with(symbol, "_Q"))
        return false;
    for (struct span rest = span_from(symbol, 2);;) {
        uint64_t kind = span_fixed(rest, 0, 1);
        rest = span_from(rest, 1);
        struct span name = take_name(&rest);
        if (kind == 'P' && out)
            buffer_put(out, name.data, name.bytes);
        if (kind != 'M' && kind != 'S' && kind != 'F')
            return kind == 'P' && name.bytes && !rest.bytes;
        if (name.bytes && out)
            fortran_name_put_scope(name, out);
    }
}

bool fortran_name_is_mangled(struct span symbol)
{
    return read_gfortran(symbol, NULL) || read_flang(symbol, NULL);
}

bool fortran_name_demangle(struct span symbol, struct buffer *out)
{
    return fortran_name_is_mangled(symbol) &&
           (read_gfortran(symbol, out) || read_flang(symbol, out));
}
