/* Finds the end of an x86-64 leaf function by following its instructions. On Windows a leaf has no
 * unwind data, and most symbols have no size. It is safe on any thread and in a signal handler. */
#ifndef CORE_CODE_X86_LEAF_H
#define CORE_CODE_X86_LEAF_H

#include "core/base/buffer.h"

/* Returns how many bytes at the start of `code` are known to belong to the function that starts
 * there. For a function with hooks that is the whole function, unless its last part is reached only
 * through a jump table. */
size_t x86_leaf_bytes(struct span code);

#endif
