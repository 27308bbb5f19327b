/* A loaded module as the patcher sees it: its code as it was built, where its functions start and
 * end, and where its calls lead. For the writer, while a thread waits inside the module. */
#ifndef RUNTIME_PATCH_X86_MODULE_CODE_H
#define RUNTIME_PATCH_X86_MODULE_CODE_H

#include "core/code/x86_effect.h"
#include "core/objects/elf.h"
#include "core/objects/pe/pe.h"
#include "runtime/functions/naming.h"

struct module_code {
    struct module *module;
    struct naming *naming;
    struct span image, segments;
    struct elf_section got, frames, frame_index, imports, symbols, names;
    struct pe pe; /* on Windows, in place of the ELF sections */
};

/* A function, or a piece of one, that lies at consecutive addresses. */
struct code_part {
    uint64_t start, bytes;
    uint64_t handlers; /* the address of its table of exception handlers, or 0 */
    struct span symbol;
    bool is_fragment; /* split off a function, which jumps into it anywhere */
};

/* False if the module's file is gone. */
bool module_code_init(struct module_code *code, struct module *module, struct naming *naming);

/* Both give the bytes from an address to the end of its segment, or none if there is no such
 * segment. Instructions come from the file, so they have no one's patches. Data comes from memory,
 * so it is relocated. */
struct span module_code_text(const struct module_code *code, uint64_t address);
struct span module_code_data(const struct module_code *code, uint64_t address);

/* Finds the part that holds an address, by its symbol or else by the unwind tables. */
bool module_code_part(const struct module_code *code, uint64_t address, struct code_part *part);

/* The same by the unwind tables alone. False, with `part` all zero, if they do not cover the
 * address. */
bool module_code_extent(const struct module_code *code, uint64_t address, struct code_part *part);

/* Whether the word at an address is one that only the loader sets. */
bool module_code_is_in_got(const struct module_code *code, uint64_t address);

/* The name of the imported function that the PLT reaches through `pointer`. Empty if there is none.
 */
struct span module_code_import(const struct module_code *code, uint64_t pointer);

/* False only if a call certainly does not come back. */
bool module_code_may_return(const struct module_code *code, const struct x86_effect *call);

#endif
