/* Has libraries hooked whose start files do not call the runtime: those that have none, and those
 * that dlmopen loads apart from it. Only x86-64 can do that, and elsewhere these do nothing. */
#ifndef RUNTIME_LINK_LATER_LIBRARIES_H
#define RUNTIME_LINK_LATER_LIBRARIES_H

/* Changes a few bytes of the loader, if the settings name libraries. The caller has the loader's
 * lock, or is the only thread. */
void later_libraries_watch(void);

/* Puts those bytes back. For the writer. */
void later_libraries_unwatch(void);

#endif
