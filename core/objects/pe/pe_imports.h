/* The functions that a PE file imports, and the entries by which one exports them. The file may be
 * damaged. Any thread may call these. */
#ifndef CORE_OBJECTS_PE_PE_IMPORTS_H
#define CORE_OBJECTS_PE_PE_IMPORTS_H

#include "core/objects/pe/pe.h"

struct pe_import {
    uint64_t slot;    /* the offset of the pointer that the loader fills in */
    uint16_t ordinal; /* which stands for the function if it has no name */
    struct span name, library;
};

/* These cover delayed imports too, and need the file and not the loaded module. */
void pe_each_import(const struct pe *pe, void (*visit)(void *context, const struct pe_import *),
                    void *context);
bool pe_import_at(const struct pe *pe, uint64_t slot, struct pe_import *import);

/* An entry is the offset of a word in the table of exported names. These return 0 for none. */
uint64_t pe_find_export_entry(const struct pe *pe, struct span name);
uint64_t pe_find_ordinal(const struct pe *pe, uint16_t ordinal);

/* The name in an entry, or none for any other offset. */
struct span pe_export_name(const struct pe *pe, uint64_t entry);

/* The name of the DLL's file when it was linked. */
struct span pe_library_name(const struct pe *pe);

#endif
