/* Finds where exceptions land in a function of a 64-bit PE file, which may be damaged. Any thread
 * may call it. */
#ifndef CORE_HOOKING_PE_PE_HANDLERS_H
#define CORE_HOOKING_PE_PE_HANDLERS_H

#include "core/objects/pe/pe.h"

/* Calls `visit` with each offset that the handler of an entry of the unwind table may resume at. It
 * may also give offsets that are none, or that lie outside the code. Returns false without memory.
 */
bool pe_each_landing_pad(const struct pe *pe, struct pe_function function,
                         void (*visit)(void *context, uint64_t offset), void *context);

#endif
