/* Has modules hooked as they are loaded, before any of their code runs. */
#ifndef RUNTIME_LINK_LOADING_H
#define RUNTIME_LINK_LOADING_H

#include "runtime/platform/linux/namespaces.h"

#if HAS_NAMESPACES
/* For the thread that has just relocated the module. */
void loading_note(const struct link_map *module);
#endif

#endif
