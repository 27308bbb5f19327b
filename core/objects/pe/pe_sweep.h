/* Divides all the code of a Windows module into functions. Hooks tell only where functions start,
 * but a sample may fall anywhere: into a leaf that has no unwind data, or into 32-bit code, which
 * never has any. Any thread may call it. */
#ifndef CORE_OBJECTS_PE_PE_SWEEP_H
#define CORE_OBJECTS_PE_PE_SWEEP_H

#include "core/objects/pe/pe.h"

/* Completes a table from pe_read_symbols. Each function gets the size that its instructions show,
 * and the code between functions gets entries without names. Returns false without memory. */
bool pe_sweep_functions(const struct pe *pe, struct symbol_table *table);

#endif
