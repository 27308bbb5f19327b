/* Reads Rust's older symbols. libiberty reads the newer ones, but leaves these half read if they
 * have a letter outside ASCII. Any thread. */
#ifndef CORE_NAMES_RUST_NAME_H
#define CORE_NAMES_RUST_NAME_H

#include "core/base/buffer.h"

/* The symbol has no compiler suffix. */
bool rust_name_is_legacy(struct span symbol);

/* Appends nothing when it returns false. Only the hash tells the instances of a generic function
 * apart. */
bool rust_name_demangle(struct span symbol, bool with_hash, struct buffer *out);

#endif
