/* GCC moves the body of an OpenMP region into a function that has no hooks. On the thread that
 * starts the region, that body's time goes to the function that it came from. This file makes the
 * same true of the team's other threads, by standing between a module and its OpenMP library.
 *
 * It changes imports, and defines none of the library's names. Otherwise a linker could take the
 * library for unneeded, and leave it out. */
#ifndef RUNTIME_LINK_OPENMP_H
#define RUNTIME_LINK_OPENMP_H

#include "runtime/link/imports.h"

#if HAS_NAMESPACES
/* For the thread that is loading the module, before the module's constructors run. */
void openmp_rebind(const struct link_map *module);
#endif

#endif
