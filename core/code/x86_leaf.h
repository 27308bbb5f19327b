/* Finds the end of an x86-64 leaf function from its instructions, for modules whose symbols have no
 * sizes. Safe anywhere. */
#ifndef CORE_CODE_X86_LEAF_H
#define CORE_CODE_X86_LEAF_H

#include "core/base/buffer.h"

/* How many bytes at the start of `code` are known to belong to the function that starts there. For
 * a function with hooks that is all of it, unless only a table leads to its last part. */
size_t x86_leaf_bytes(struct span code);

#endif
