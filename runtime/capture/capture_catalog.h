/* A catalog lists functions with their symbols and demangled names. Each is built once, so that a
 * query of a capture need not demangle anything again. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_CATALOG_H
#define RUNTIME_CAPTURE_CAPTURE_CATALOG_H

#include "runtime/functions/naming.h"
#include "runtime/state/map.h"

/* A function with several symbols has an entry for each. */
struct catalog_entry {
    uint64_t offset;
    struct module *module;
    uint32_t id;                       /* 0 in a module's catalog */
    size_t symbol_at, name_at, end_at; /* offsets in the catalog's text */
};

struct catalog {
    struct buffer entries, text;
};

/* Set `naming`, and leave the rest zero. */
struct catalogs {
    struct naming *naming;
    struct catalog called;
    struct buffer first_entries; /* size_t indexes into `called`, by function id - 1 */
    struct map modules;          /* pointers to catalogs, by module id */
};

/* The first lists the functions and zones that have had an event, and the second all functions of a
 * module. NULL without memory. */
const struct catalog *catalog_of_called(struct catalogs *catalogs);
const struct catalog *catalog_of_module(struct catalogs *catalogs, struct module *module);

/* The entry with the name that reports show for a function id. Call catalog_of_called first. */
const struct catalog_entry *catalog_entry_of(const struct catalogs *catalogs, uint32_t id);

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
