/* Finds sections, the build id and functions in the bytes of a Windows program or DLL (a PE file),
 * which may be damaged. Offsets count from where the module is loaded. Any thread may call it. */
#ifndef CORE_OBJECTS_PE_PE_H
#define CORE_OBJECTS_PE_PE_H

#include "core/objects/symbol_table.h"

/* The headers of a PE file. pe_of leaves them all zero for any other kind of file. */
struct pe {
    struct span image, header, directories, sections;
    uint64_t preferred_base, loaded_bytes;
    bool is_loaded; /* laid out as in memory, not as in the file */
    bool is_32;
};

struct pe_section {
    struct span name;
    uint64_t offset, bytes;
    struct span contents;
    bool is_code, is_writable;
};

enum pe_directory {
    PE_EXPORTS = 0,
    PE_IMPORTS = 1,
    PE_FUNCTIONS = 3,
    PE_RELOCATIONS = 5,
    PE_DEBUG = 6,
    PE_SLOTS = 12,
    PE_DELAYED_IMPORTS = 13,
    PE_DOT_NET = 14,
};

/* An entry of PE_FUNCTIONS, the unwind table. It covers a function or one part of it. */
struct pe_function {
    uint32_t start, end, unwind;
};

enum { PE_BUILD_ID_BYTES = 20 };

struct pe pe_of(struct span image, bool is_loaded);

/* Gives the section at an index. Returns false past the last section. */
bool pe_section(const struct pe *pe, size_t index, struct pe_section *section);

/* Returns the section that holds an offset, or all zero. Its `name` is not valid. */
struct pe_section pe_section_holding(const struct pe *pe, uint64_t offset);

/* Returns the bytes from an offset to the end of its section's contents. */
struct span pe_bytes_at(const struct pe *pe, uint64_t offset);
struct span pe_directory(const struct pe *pe, enum pe_directory directory);

/* The build id is the GUID and age of the module's PDB. For a module without a PDB it is the time
 * stamp, size and checksum. */
struct span pe_build_id(const struct pe *pe, uint8_t room[PE_BUILD_ID_BYTES]);

/* Returns the PDB's path as the linker wrote it, or an empty span. */
struct span pe_pdb_path(const struct pe *pe);

/* A function may have several entries, each chained to an earlier one. This replaces an entry by
 * the earlier one, and returns false if the entry is the function's first. */
bool pe_earlier_part(const struct pe *pe, struct pe_function *function);

/* Finds the offset of a function or variable that the module exports. */
bool pe_find_export(const struct pe *pe, struct span name, uint64_t *offset);

/* In 32-bit code the symbol of a function is decorated with its calling convention: `_f`, `_f@8` or
 * `@f@8`. Returns it without that. */
struct span pe_undecorated(struct span symbol);

bool pe_has_coff_symbols(const struct pe *pe);
bool pe_is_of_go(const struct pe *pe);

void pe_each_coff_symbol(const struct pe *pe,
                         void (*visit)(void *context, uint64_t offset, struct span name),
                         void *context);

/* Completes a table that is empty or was filled by pdb_add_symbols. It adds the extents of
 * functions, thunks, COFF symbols, exports and the stubs of imports, and sorts the table. Returns
 * false without memory. */
bool pe_read_symbols(const struct pe *pe, struct symbol_table *table);

#endif
