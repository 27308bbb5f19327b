/* The functions of one module, sorted by offset. They may come from an ELF file, a PE file, a PDB
 * or a linker map. To resolve an address in a process, use resolver.h. One thread at a time may use
 * a table. */
#ifndef CORE_OBJECTS_SYMBOL_TABLE_H
#define CORE_OBJECTS_SYMBOL_TABLE_H

#include "core/base/buffer.h"

/* A function as a lookup returns it. The offset counts from where the module is loaded. */
struct symbol {
    uint64_t offset;
    uint64_t bytes;     /* how many are known to belong to the function */
    struct span symbol; /* empty if only its extent is known */
    struct span unit;   /* the source or object file of a static function */
    bool is_import;     /* a PLT slot that stands for another module's function */
};

enum {
    SYMBOL_IMPORT = 1,
    SYMBOL_VERSIONED = 2, /* its name ends at an '@' */
    SYMBOL_SPARE = 4,     /* used only if the address has no other name that can be demangled */
    SYMBOL_THUNK = 8,     /* a jump to a function; `bytes` holds that function's offset */
};

/* A function as the table stores it. `name` and `unit` are the offsets of C strings in the table's
 * names, or 0 for none. */
struct symbol_entry {
    uint64_t offset;
    uint32_t bytes, name, unit, flags;
};

/* All zero is an empty table. */
struct symbol_table {
    struct span names; /* points into a mapped file, or else into `text` */
    struct buffer text, entries;
    size_t count;
};

void symbol_table_deinit(struct symbol_table *table);

/* Copies a text into the table, and returns the offset to put in an entry's `name` or `unit`. */
uint32_t symbol_table_keep(struct symbol_table *table, struct span text);
void symbol_table_add(struct symbol_table *table, struct symbol_entry entry);

/* Sorts the entries, which lookups need. Without memory it returns false and leaves the table
 * empty. */
bool symbol_table_sort(struct symbol_table *table);

/* symbol_table_join sorts too, and is for files that give names and sizes in separate entries. All
 * entries at one offset get the largest of their sizes. If none has a size, `measure` tells how
 * many bytes are known to belong to the function, where `limit_bytes` is the distance to the next
 * entry. */
typedef uint32_t symbol_measurer(const void *context, uint64_t offset, uint64_t limit_bytes);
bool symbol_table_join(struct symbol_table *table, symbol_measurer *measure, const void *context);

/* Finds the function that is known to hold `offset`, or the one that a thunk at `offset` leads to.
 * Unless `aliases` is NULL, the function's other symbols are appended to it, joined by NUL. */
bool symbol_table_at(const struct symbol_table *table, uint64_t offset, struct symbol *function,
                     struct buffer *aliases);

/* Returns the function at an index below table->count. */
struct symbol symbol_table_item(const struct symbol_table *table, size_t index);

#endif
