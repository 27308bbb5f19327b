/* A loaded module as the patcher sees it: its code as it was built, where its functions start and
 * end, and where its calls lead. For the writer, while a thread waits inside the module. */
#ifndef RUNTIME_PATCH_X86_MODULE_CODE_H
#define RUNTIME_PATCH_X86_MODULE_CODE_H

#include "core/code/x86_effect.h"
#include "core/objects/elf.h"
#include "core/objects/pe.h"
#include "runtime/state/modules.h"

struct module_code {
    struct module *module;
    struct span image, segments;
    struct elf_section got, frames, frame_index, imports, symbols, names;
    struct pe pe; /* on Windows, in the place of those */
};

/* Code that is all in one piece. */
struct code_part {
    uint64_t start, bytes;
    uint64_t handlers; /* the address of its table of exception handlers, or 0 */
    struct span symbol;
    bool is_fragment; /* split off a function, which jumps into it anywhere */
};

/* False if the module's file is gone. */
bool module_code_init(struct module_code *code, struct module *module);

/* From an address to the end of its segment: instructions from the file, without anyone's patches,
 * and data from memory, relocated. Empty if there is no such segment. */
struct span module_code_text(const struct module_code *code, uint64_t address);
struct span module_code_data(const struct module_code *code, uint64_t address);

/* The part that holds an address, by its symbol or else by the unwind tables. */
bool module_code_part(const struct module_code *code, uint64_t address, struct code_part *part);

/* By the unwind tables alone. False, and all zero, if they do not have it. */
bool module_code_extent(const struct module_code *code, uint64_t address, struct code_part *part);

/* Whether the word there is one that only the loader sets. */
bool module_code_is_in_got(const struct module_code *code, uint64_t address);

/* If the code at an address does nothing but jump on, as a PLT slot does, gives that jump. */
bool module_code_stub(struct span text, uint64_t address, struct x86_effect *jump);

/* The name of the other module's function that a PLT's pointer is for. Empty if there is none. */
struct span module_code_import(const struct module_code *code, uint64_t pointer);

/* False only if a call certainly does not come back. */
bool module_code_may_return(const struct module_code *code, const struct x86_effect *call);

#endif
