/* Rewrites a C++ symbol from Clang 18 or later into the older grammar that Debian's libiberty can
 * demangle. It does so by leaving out constraints and the declarations of template parameters. Any
 * thread may call it. */
#ifndef CORE_NAMES_ITANIUM_ITANIUM_REWRITE_H
#define CORE_NAMES_ITANIUM_ITANIUM_REWRITE_H

#include "core/base/buffer.h"

/* Writes the new symbol to `out`, which must be empty. Unless `with_parameters` is set, it stops
 * after the function's name. Returns false if the symbol cannot be read, or is too deeply nested or
 * too long. */
bool itanium_rewrite(struct span symbol, bool with_parameters, struct buffer *out);

#endif
