/* Finds functions, sections and the build id in the bytes of a 64-bit ELF file, which may be
 * damaged. It serves the runtime, which cannot use libelf because that allocates from the program's
 * heap, and readers that name functions just as the runtime would have. */
#ifndef CORE_ELF_H
#define CORE_ELF_H

#include "core/buffer.h"

struct elf_section {
    uint64_t address;
    struct span bytes;
};

/* The file's functions, sorted by address. It points into the image. */
struct elf_symbols {
    struct span table, names;
    struct elf_entry *entries;
    size_t count, capacity;
};

struct elf_function {
    uint64_t offset, bytes;
    struct span symbol;
    struct span unit; /* the source file of a static function */
    bool is_import;   /* a PLT slot that stands for another module's function */
};

bool elf_find_section(struct span image, const char *name, struct elf_section *section);

/* Copies to the same offsets of `copy` just the parts of the image that the functions here need for
 * names, addresses of sections and the build id. */
void elf_copy_names(struct span image, uint8_t *copy);

/* Empty when there is none. */
struct span elf_build_id(struct span image);
struct span elf_build_id_in_notes(struct span notes, size_t alignment);

/* Indexes .symtab, or else .dynsym. A file with neither has no functions. False without memory. */
bool elf_symbols_init(struct elf_symbols *symbols, struct span image);
void elf_symbols_deinit(struct elf_symbols *symbols);

/* The function that holds `offset`. Given `aliases`, it appends the other names that start where
 * the function does, joined by NUL. */
bool elf_function_at(const struct elf_symbols *symbols, uint64_t offset,
                     struct elf_function *function, struct buffer *aliases);

/* The function at a position below symbols->count. */
struct elf_function elf_function_by_index(const struct elf_symbols *symbols, size_t index);

/* The offset of a function that the file exports, without an index. */
bool elf_find_export(struct span image, struct span name, uint64_t *offset);

#endif
