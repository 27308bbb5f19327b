/* The functions of one module, sorted by address, whatever kind of file told of them. It makes no
 * OS calls. One thread at a time. */
#ifndef CORE_OBJECTS_SYMBOL_TABLE_H
#define CORE_OBJECTS_SYMBOL_TABLE_H

#include "core/base/buffer.h"

/* Offsets count from where the module is loaded. */
struct symbol {
    uint64_t offset;
    uint64_t bytes;     /* that are known to be the function's */
    struct span symbol; /* empty if only its extent is known */
    struct span unit;   /* the source or object file of a static function */
    bool is_import;     /* a PLT slot that stands for another module's function */
};

enum {
    SYMBOL_IMPORT = 1,
    SYMBOL_VERSIONED = 2, /* its name ends at an '@' */
    SYMBOL_SPARE = 4,     /* wanted only if the address has no other name that can be read */
    SYMBOL_THUNK = 8,     /* a jump that stands for a function, whose offset is in `bytes` */
};

/* `name` and `unit` are where a terminated text starts among the names, or 0 for none. */
struct symbol_entry {
    uint64_t offset;
    uint32_t bytes, name, unit, flags;
};

/* All zero is an empty table. */
struct symbol_table {
    struct span names; /* in a file, or else they are in `text` */
    struct buffer text, entries;
    size_t count;
};

void symbol_table_deinit(struct symbol_table *table);

/* Keeps a copy of a text, for an entry. */
uint32_t symbol_table_keep(struct symbol_table *table, struct span text);
void symbol_table_add(struct symbol_table *table, struct symbol_entry entry);

/* Makes the table ready for use. False without memory, and it is then empty. */
bool symbol_table_sort(struct symbol_table *table);

/* The same for files that give names and sizes apart. The entries of an address share their size.
 * Without one they get what `measure` knows to belong to the function at that offset, up to the
 * next address. */
typedef uint32_t symbol_measurer(const void *context, uint64_t offset, uint64_t limit_bytes);
bool symbol_table_join(struct symbol_table *table, symbol_measurer *measure, const void *context);

/* The function that is known to hold `offset`, or that the thunk there leads to. Given `aliases`,
 * it appends the other names that start where the function does, joined by NUL. */
bool symbol_table_at(const struct symbol_table *table, uint64_t offset, struct symbol *function,
                     struct buffer *aliases);

/* The function at a position below table->count. */
struct symbol symbol_table_item(const struct symbol_table *table, size_t index);

#endif
