/* Normalizes a C++ name that another tool has already demangled, such as a linker in its map or a
 * compiler in a PDB. The result is the name that the function's mangled symbol would have given.
 * Any thread may call it. */
#ifndef CORE_NAMES_DEMANGLED_NAME_H
#define CORE_NAMES_DEMANGLED_NAME_H

#include "core/base/buffer.h"

/* Tells whether the text is a demangled C++ name, and neither a C name nor a mangled symbol. */
bool demangled_name_is_cxx(struct span text);

/* Appends the qualified name, without return type, calling convention or parameters. */
void demangled_name_put(struct span text, struct buffer *out);

#endif
