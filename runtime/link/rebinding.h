/* Leads the hooks of a library to the process's one runtime, where the loader has bound them
 * elsewhere: to the C library's empty hooks, as RTLD_DEEPBIND does, or to the second copy of the
 * runtime that dlmopen loads. For a thread that is loading that library. */
#ifndef RUNTIME_LINK_REBINDING_H
#define RUNTIME_LINK_REBINDING_H

#include "runtime/platform/linux/namespaces.h"

#if HAS_NAMESPACES
/* For a library whose constructors may have run already. */
void rebinding_apply_late(const struct link_map *library);

/* NULL for an address in no module. */
struct link_map *rebinding_module_at(const void *address);

/* The C library's own. */
void *rebinding_dlmopen(Lmid_t space, const char *file, int mode);
#endif

#endif
