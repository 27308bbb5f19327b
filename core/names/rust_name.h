/* Demangles Rust's legacy symbols. libiberty handles the newer v0 symbols, but it leaves a legacy
 * symbol half mangled if that has a letter outside ASCII. Any thread may call this. */
#ifndef CORE_NAMES_RUST_NAME_H
#define CORE_NAMES_RUST_NAME_H

#include "core/base/buffer.h"

/* For both functions, the caller must have removed any compiler suffix, such as ".llvm.123". */
bool rust_name_is_legacy(struct span symbol);

/* Appends the name, or returns false and appends nothing. The instances of a generic function
 * differ only in their hash. */
bool rust_name_demangle(struct span symbol, bool with_hash, struct buffer *out);

#endif
