/* The words in which the loader gives a library the addresses of other modules' functions. For a
 * thread that is loading that library. */
#ifndef RUNTIME_LINK_IMPORTS_H
#define RUNTIME_LINK_IMPORTS_H

#include "runtime/platform/linux/namespaces.h"

#if HAS_NAMESPACES
/* `choose` is told what an import is bound to, which for a lazy one is an address in the library
 * itself. It returns another address, or NULL to leave the import alone. Returns how many changed,
 * or -1 if one could not be written. */
int imports_rebind(const struct link_map *library,
                   void *(*choose)(const struct link_map *library, const char *name, void *bound));

/* The value of an entry of the dynamic section, or 0. */
uintptr_t imports_dynamic_value(const struct link_map *library, long tag);
#endif

#endif
