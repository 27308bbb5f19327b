/* Demangles the symbols of Free Pascal. Any thread may call it. */
#ifndef CORE_NAMES_PASCAL_NAME_H
#define CORE_NAMES_PASCAL_NAME_H

#include "core/base/buffer.h"

/* Appends "CLASSES.TLIST.ADD" for CLASSES$_$TLIST_$__$$_ADD$POINTER$$LONGINT, and if asked
 * "(POINTER)". Appends nothing and returns false for other symbols. */
bool pascal_name_demangle(struct span symbol, bool with_parameters, struct buffer *out);

#endif
