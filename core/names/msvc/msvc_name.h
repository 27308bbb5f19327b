/* Demangles MSVC's decorated names, and spells them as libiberty spells other C++ names. Debian's
 * only library for this is LLVM, which is C++ and uses the program's heap, so the runtime cannot
 * use it. Any thread may call this. */
#ifndef CORE_NAMES_MSVC_MSVC_NAME_H
#define CORE_NAMES_MSVC_MSVC_NAME_H

#include "core/base/buffer.h"

/* Appends the qualified name, and on request the parameters and qualifiers too. It appends nothing
 * when it returns false. */
bool msvc_name_demangle(struct span symbol, bool with_parameters, struct buffer *out);

/* Tells whether a symbol is decorated in MSVC's way and yet cannot be demangled. */
bool msvc_name_is_unreadable(struct span symbol);

#endif
