/* Demangles the symbols of Free Pascal. It reads the routine's name but not the types of its
 * parameters. Any thread may call it. */
#ifndef CORE_NAMES_PASCAL_NAME_H
#define CORE_NAMES_PASCAL_NAME_H

#include "core/base/buffer.h"

/* Appends "CLASSES.TLIST.ADD" for CLASSES$_$TLIST_$__$$_ADD$POINTER$$LONGINT. Appends nothing and
 * returns false for other symbols. */
bool pascal_name_demangle(struct span symbol, struct buffer *out);

#endif
