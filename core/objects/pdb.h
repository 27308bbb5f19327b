/* Reads the names, sizes and lines of functions from the bytes of a PDB, which may be damaged. It
 * never touches types, which are most of the file. The runtime needs names under the loader's
 * lock and inside ExitProcess, where DbgHelp may hang. It makes no OS calls. Any thread. */
#ifndef CORE_OBJECTS_PDB_H
#define CORE_OBJECTS_PDB_H

#include "core/objects/pe.h"

/* As pe_build_id gives it for the module. Empty for anything else than a PDB. */
struct span pdb_build_id(struct span file, uint8_t room[PE_BUILD_ID_BYTES]);

/* Whether /DEBUG:FASTLINK made it, which leaves all but the public symbols in the object files. */
bool pdb_is_partial(struct span file);

/* For pe_read_symbols. */
void pdb_add_symbols(struct span file, struct symbol_table *table);

/* Where the files of a function take turns, a line may reach over later ones of another file. */
struct pdb_line {
    uint64_t start, end;
    struct span file;
    uint32_t number;
};

typedef void pdb_line_visitor(void *context, const struct pdb_line *line);

/* False without memory. */
bool pdb_visit_lines(struct span file, pdb_line_visitor *visit, void *context);

#endif
