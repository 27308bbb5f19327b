/* Reads a C++ name that another tool has already written out: a linker in its map, or a compiler in
 * a PDB. It gives the name that the function's symbol would give. It makes no OS calls. Any thread.
 */
#ifndef CORE_NAMES_WRITTEN_NAME_H
#define CORE_NAMES_WRITTEN_NAME_H

#include "core/base/buffer.h"

/* False for a C function's name, and for a symbol that is still mangled. */
bool written_name_is_cxx(struct span text);

/* Appends the qualified name, without return type, calling convention or parameters. */
void written_name_put(struct span text, struct buffer *out);

#endif
