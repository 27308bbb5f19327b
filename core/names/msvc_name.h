/* Makes MSVC's decorated names readable, in the manner of the other C++ names. Debian has no
 * library for this but LLVM, which the runtime cannot hold. It makes no OS calls. Any thread. */
#ifndef CORE_NAMES_MSVC_NAME_H
#define CORE_NAMES_MSVC_NAME_H

#include "core/base/buffer.h"

/* Appends the qualified name, and if asked the parameters and qualifiers. Appends nothing when it
 * returns false. */
bool msvc_name_demangle(struct span symbol, bool with_parameters, struct buffer *out);

/* True only for a decorated name. */
bool msvc_name_is_unreadable(struct span symbol);

#endif
