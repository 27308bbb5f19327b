/* Rebinds a library's hooks to the process's one runtime, where the loader has bound them
 * elsewhere. RTLD_DEEPBIND binds them to the C library's empty hooks, and dlmopen to a second copy
 * of the runtime. For the thread that is loading the library. */
#ifndef RUNTIME_LINK_REBINDING_H
#define RUNTIME_LINK_REBINDING_H

#include "runtime/platform/linux/namespaces.h"

#ifdef __GLIBC__
/* Whether the module with this dynamic section is known to have been loaded with the program, and
 * not by dlopen. */
bool rebinding_came_with_program(const Elf64_Dyn *dynamic);
#endif

#if HAS_NAMESPACES
/* Like dlsym, but it leaves no error behind for the program's dlerror. */
void *rebinding_look_up(void *handle, const char *name);

/* Rebinds a library whose constructors may have run already. */
void rebinding_apply_late(const struct link_map *library);

/* A runtime that trace-ctl has put into a process interposes nothing by itself. This leads a
 * module's calls of _exit and exec through it, which pass on unchanged after a detach. */
void rebinding_catch_exits(const struct link_map *module);

/* NULL for an address in no module. */
struct link_map *rebinding_module_at(const void *address);

/* Calls the C library's dlmopen, and not the runtime's. */
void *rebinding_dlmopen(Lmid_t space, const char *file, int mode);
#endif

#endif
