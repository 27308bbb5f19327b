/* Reads the names, sizes and lines of functions from the bytes of a PDB, which may be damaged. It
 * leaves to core/signatures/ the types, which make up most of the file. Windows has DbgHelp for
 * this, but the runtime needs names under the loader's lock and inside ExitProcess, where DbgHelp
 * may hang. Any thread may call it. */
#ifndef CORE_OBJECTS_PE_PDB_H
#define CORE_OBJECTS_PE_PDB_H

#include "core/objects/pe/pe.h"

/* Returns the build id that pe_build_id gives for the PDB's module. It is empty if the file is no
 * PDB. */
struct span pdb_build_id(struct span file, uint8_t room[PE_BUILD_ID_BYTES]);

/* Tells whether the PDB was linked with /DEBUG:FASTLINK, which leaves all but the public symbols in
 * the object files. */
bool pdb_is_partial(struct span file);

/* Adds the PDB's functions to a table, which pe_read_symbols must then complete. */
void pdb_add_symbols(struct span file, struct symbol_table *table);

/* A function or a global variable. */
struct pdb_symbol {
    uint64_t offset;
    struct span name;
    uint32_t type;
    bool is_variable, is_static;
    struct span rest; /* the records after its own, of which the first are a function's locals */
};

typedef void pdb_symbol_visitor(void *context, const struct pdb_symbol *symbol);

/* Returns false without memory. */
bool pdb_visit_symbols(struct span file, pdb_symbol_visitor *visit, void *context);

/* The code from `start` up to `end` belongs to one source line. If a function's code comes from
 * several files, a range may overlap later ranges of another file. The range that starts last is
 * then the right one. */
struct pdb_line {
    uint64_t start, end;
    struct span file;
    uint32_t number;
    uint64_t function_start;
};

typedef void pdb_line_visitor(void *context, const struct pdb_line *line);

/* Calls `visit` for every line in the PDB. Returns false without memory. */
bool pdb_visit_lines(struct span file, pdb_line_visitor *visit, void *context);

#endif
