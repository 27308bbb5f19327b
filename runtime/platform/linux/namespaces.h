/* The modules that dlmopen has loaded apart from the program's, which dl_iterate_phdr leaves out.
 * glibc tells of them from 2.35 on. For the program's threads. */
#ifndef RUNTIME_PLATFORM_LINUX_NAMESPACES_H
#define RUNTIME_PLATFORM_LINUX_NAMESPACES_H

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>

#ifdef DLFO_EH_SEGMENT_TYPE
#define HAS_NAMESPACES 1

/* Describes a library of any namespace. Returns false if it has not been relocated yet. */
bool namespaces_describe(const struct link_map *library, struct dl_phdr_info *info);

/* The namespace after one, or NULL. The first is _r_debug. */
const struct r_debug *namespaces_next(const struct r_debug *space);

/* The caller must hold the loader's lock, as a callback of dl_iterate_phdr does. */
void namespaces_each_other_module(int (*visit)(struct dl_phdr_info *, size_t, void *),
                                  void *argument);
#else
#define HAS_NAMESPACES 0
#endif

#endif
