/* Finds sections, the build's identity and functions in the bytes of a Windows module, which may be
 * damaged. It makes no OS calls. Any thread. */
#ifndef CORE_OBJECTS_PE_H
#define CORE_OBJECTS_PE_H

#include "core/objects/symbol_table.h"

/* All zero for anything else than a PE file. */
struct pe {
    struct span image, header, directories, sections;
    uint64_t preferred_base, loaded_bytes;
    bool is_loaded; /* laid out as in memory, not as in the file */
};

struct pe_section {
    struct span name;
    uint64_t offset, bytes;
    struct span contents;
    bool is_code, is_writable;
};

enum pe_directory { PE_EXPORTS = 0, PE_IMPORTS = 1, PE_FUNCTIONS = 3, PE_DEBUG = 6, PE_SLOTS = 12 };

/* An entry of PE_FUNCTIONS. */
struct pe_function {
    uint32_t start, end, unwind;
};

enum { PE_BUILD_ID_BYTES = 20 };

struct pe pe_of(struct span image, bool is_loaded);

/* False past the last. */
bool pe_section(const struct pe *pe, size_t index, struct pe_section *section);

/* Without its name. All zero if there is none. */
struct pe_section pe_section_holding(const struct pe *pe, uint64_t offset);

/* From an offset to the end of its section's contents. */
struct span pe_bytes_at(const struct pe *pe, uint64_t offset);
struct span pe_directory(const struct pe *pe, enum pe_directory directory);

/* The GUID and age that its PDB has, or without one its time stamp, size and checksum. */
struct span pe_build_id(const struct pe *pe, uint8_t room[PE_BUILD_ID_BYTES]);

/* As the linker wrote it. Empty if there is none. */
struct span pe_pdb_path(const struct pe *pe);

/* The entry that an entry for a part of a function continues. False for a function's first. */
bool pe_earlier_part(const struct pe *pe, struct pe_function *function);

bool pe_has_coff_symbols(const struct pe *pe);

/* Adds the extents of functions, thunks, COFF symbols, exports and the stubs of imports to what a
 * PDB gave, and makes the table ready for use. False without memory. */
bool pe_read_symbols(const struct pe *pe, struct symbol_table *table);

#endif
