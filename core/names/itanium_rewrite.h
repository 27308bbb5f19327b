/* Rewrites a C++ symbol of Clang 18 or later in the older grammar that libiberty reads. It leaves
 * out constraints and the declarations of template parameters. Any thread. */
#ifndef CORE_NAMES_ITANIUM_REWRITE_H
#define CORE_NAMES_ITANIUM_REWRITE_H

#include "core/base/buffer.h"

/* `out` must be empty. Without parameters it stops after the name. False if the symbol cannot be
 * read, or is too deep or long. */
bool itanium_rewrite(struct span symbol, bool with_parameters, struct buffer *out);

#endif
