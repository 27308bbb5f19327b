/* Gives functions their ids, and writes the records that name them and their modules. For the
 * writer. */
#ifndef RUNTIME_FUNCTIONS_NAMING_H
#define RUNTIME_FUNCTIONS_NAMING_H

#include "core/objects/elf.h"
#include "runtime/state/modules.h"

/* Without a symbol, `function` has only its offset. Without a module, that is the address. */
struct named_function {
    struct module *module;
    struct symbol function;
    uint32_t flags; /* of a zone */
};

/* The function that holds an address. A PLT slot stands for the function that it leads to. */
struct named_function naming_look_up(uint64_t address);

/* Appends the name that reports show and patterns match. */
void naming_put_name(const struct named_function *named, struct buffer *out);

/* A function_resolver. */
uint32_t naming_resolve(void *unused, uint64_t address);

/* The id of the row for paths that a summary has no room for, or 0 on failure. */
uint32_t naming_overflow_id(void);

/* Ids go from 1 to this. */
uint32_t naming_last_id(void);

/* Appends the function's other symbols to `aliases`, joined by NUL. A zone has no module, and its
 * name for a symbol. */
struct named_function naming_function(uint32_t id, struct buffer *aliases);

/* NULL without memory. */
const struct symbol_table *naming_symbols(struct module *module);

void naming_mark_skipped(uint64_t address);
bool naming_is_skipped(const struct named_function *named);

/* Records that are not yet in the trace. The caller empties them. */
struct buffer *naming_module_records(void);
struct buffer *naming_function_records(void);

void naming_reset(void);

#endif
