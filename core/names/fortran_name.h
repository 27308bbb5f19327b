/* Demangles the symbols that gfortran and Flang give to procedures that are inside a module or
 * another procedure. Any thread may call it. */
#ifndef CORE_NAMES_FORTRAN_NAME_H
#define CORE_NAMES_FORTRAN_NAME_H

#include "core/base/buffer.h"

bool fortran_name_is_mangled(struct span symbol);

/* Appends a name such as `plate::relax`, or returns false and appends nothing. The caller must have
 * removed any compiler suffix, such as ".isra.0". */
bool fortran_name_demangle(struct span symbol, struct buffer *out);

/* Appends a module's name and `::`. It also takes `parent.child`, gfortran's name for a
 * submodule. */
void fortran_name_put_scope(struct span module, struct buffer *out);

#endif
