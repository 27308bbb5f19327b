/* Tells the planner what a 64-bit PE file's code consists of. The file may be damaged. Any thread
 * may call it. */
#ifndef CORE_HOOKING_PE_PE_PARTS_H
#define CORE_HOOKING_PE_PE_PARTS_H

#include "core/hooking/plan.h"
#include "core/objects/pe/pe.h"

/* Fills in the input's address, code, parts, landings and pointers, for a module that is loaded at
 * `base`. The code is a copy in `storage`, laid out and relocated as in memory. Returns false
 * without memory. */
bool pe_find_parts(const struct pe *pe, const struct symbol_table *symbols, uint64_t base,
                   struct plan_input *input, struct buffer *storage);

#endif
