/* Reads the symbols that gfortran and Flang give to procedures inside modules and other procedures.
 * Any thread. */
#ifndef CORE_NAMES_FORTRAN_NAME_H
#define CORE_NAMES_FORTRAN_NAME_H

#include "core/base/buffer.h"

bool fortran_name_is_mangled(struct span symbol);

/* Appends a name such as `plate::relax`, or nothing when it returns false. The symbol has no
 * compiler suffix. */
bool fortran_name_demangle(struct span symbol, struct buffer *out);

/* Appends a module's name and `::`. gfortran calls a submodule `parent.child`. */
void fortran_name_put_scope(struct span module, struct buffer *out);

#endif
