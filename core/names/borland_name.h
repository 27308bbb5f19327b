/* Demangles the symbols of the classic C++Builder compiler and of Delphi packages. It reads the
 * function's name but not the types of its parameters. Any thread may call it. */
#ifndef CORE_NAMES_BORLAND_NAME_H
#define CORE_NAMES_BORLAND_NAME_H

#include "core/base/buffer.h"

/* Appends "Forms::TForm::Close" for @Forms@TForm@Close$qqrv. Appends nothing and returns false for
 * other symbols, and for templates and conversions, whose names have types in them. */
bool borland_name_demangle(struct span symbol, struct buffer *out);

#endif
