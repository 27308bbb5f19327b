/* The demangled names of the program's functions, worked out once. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_CATALOG_H
#define RUNTIME_CAPTURE_CAPTURE_CATALOG_H

#include "runtime/functions/naming.h"

/* A function with several symbols has an entry for each. */
struct catalog_entry {
    uint64_t offset;
    struct module *module;
    uint32_t id; /* 0 in a module's catalog */
    size_t symbol_at, name_at, end_at;
};

struct catalog {
    struct buffer entries, text;
};

/* The functions and zones that have had an event, and all the symbols of a module. NULL without
 * memory. */
const struct catalog *catalog_of_called(void);
const struct catalog *catalog_of_module(struct module *module);

/* The entry by which a function that has an id is known. After catalog_of_called. */
const struct catalog_entry *catalog_entry_of(uint32_t id);

static inline size_t catalog_size(const struct catalog *catalog)
{
    return catalog->entries.bytes / sizeof(struct catalog_entry);
}

static inline const struct catalog_entry *catalog_at(const struct catalog *catalog, size_t index)
{
    return (const struct catalog_entry *)catalog->entries.data + index;
}

static inline struct span catalog_symbol(const struct catalog *catalog,
                                         const struct catalog_entry *entry)
{
    return (struct span){catalog->text.data + entry->symbol_at, entry->name_at - entry->symbol_at};
}

static inline struct span catalog_name(const struct catalog *catalog,
                                       const struct catalog_entry *entry)
{
    return (struct span){catalog->text.data + entry->name_at, entry->end_at - entry->name_at};
}

#endif
