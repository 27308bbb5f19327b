/* Reads and changes a library's imports: the words in which the loader stores the addresses of
 * other modules' functions. For the thread that is loading the library. */
#ifndef RUNTIME_LINK_IMPORTS_H
#define RUNTIME_LINK_IMPORTS_H

#include "runtime/platform/linux/namespaces.h"

#if HAS_NAMESPACES
typedef void *import_chooser(const struct link_map *library, const char *name, void *bound);

/* Calls `choose` for each import, with the address that it is bound to. For a lazy import that is
 * an address in the library itself. `choose` returns another address, or NULL to leave the import
 * alone. The result is how many imports changed, or -1 if one could not be written. */
int imports_rebind(const struct link_map *library, import_chooser *choose);

/* The same for those of the PLT, whose values the program never sees. */
int imports_rebind_plt(const struct link_map *library, import_chooser *choose);

/* The value of an entry of the dynamic section, or 0. */
uintptr_t imports_dynamic_value(const struct link_map *library, long tag);
#endif

#endif
