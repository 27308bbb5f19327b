/* Asks the dynamic loader about the C function behind a native method. Any thread may call it. */
#ifndef BINDINGS_JAVA_LIBRARIES_H
#define BINDINGS_JAVA_LIBRARIES_H

#include <stdbool.h>

/* Tells whether the function's library is linked with the runtime, calls the compilers' hooks, or
 * was given hooks as it was loaded. */
bool libraries_is_traced(const void *function);

/* Tells whether the function's symbol already makes reports show it under this Java name. */
bool libraries_shows_as(const void *function, const char *java_name);

#endif
