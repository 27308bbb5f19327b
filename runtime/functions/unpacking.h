/* Unpacks compressed debug information, where values can be read from ELF files. For the writer. */
#ifndef RUNTIME_FUNCTIONS_UNPACKING_H
#define RUNTIME_FUNCTIONS_UNPACKING_H

#include "core/objects/dwarf_files.h"

dwarf_unpacker unpack_section;

#endif
