/* The functions that an x86-64 ELF file imports, and the entries by which one exports them. The
 * file may be damaged. Any thread may call these. */
#ifndef CORE_OBJECTS_ELF_IMPORTS_H
#define CORE_OBJECTS_ELF_IMPORTS_H

#include "core/base/buffer.h"

/* A word that the loader fills with the address of a function. */
struct elf_import {
    uint64_t offset;
    struct span name; /* empty for an IFUNC of the file's own */
    bool is_own;      /* the file defines the function too */
};

/* Each visits until `visit` returns false. */
void elf_each_import(struct span image, bool (*visit)(void *context, const struct elf_import *),
                     void *context);
void elf_each_export(struct span image,
                     bool (*visit)(void *context, struct span name, uint64_t entry_offset),
                     void *context);

/* Finds the offset of the entry in .dynsym that exports a function. */
bool elf_find_export_entry(struct span image, struct span name, uint64_t *offset);

/* The name of the import or the entry at an offset, or none. */
struct span elf_name_at(struct span image, uint64_t offset);

/* For elf_copy_names. */
void elf_imports_copy(struct span image, uint8_t *copy);

#endif
