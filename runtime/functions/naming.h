/* Gives functions their ids, and writes the records that name them and their modules. For the
 * writer. */
#ifndef RUNTIME_FUNCTIONS_NAMING_H
#define RUNTIME_FUNCTIONS_NAMING_H

#include "core/objects/elf.h"
#include "runtime/state/map.h"
#include "runtime/state/modules.h"

/* The functions of one trace. All zero is ready for use. */
struct naming {
    struct map modules; /* by id + 1, where id 0 stands for code in no module */
    uint32_t last_id;
    struct buffer places; /* by id - 1 */
    struct buffer aliases;
    /* The records that are not yet in the trace. Whoever writes them empties the buffers. */
    struct buffer module_records, function_records;
};

/* Without a symbol, `function` has only its offset. Without a module, that is the address. */
struct named_function {
    struct module *module;
    struct symbol function;
    uint32_t flags; /* of a zone */
};

/* The function that holds an address. A PLT slot stands for the function that it leads to. */
struct named_function naming_look_up(struct naming *naming, uint64_t address);

/* Appends the name that reports show and patterns match. */
void naming_put_name(const struct named_function *named, struct buffer *out);

/* A function_resolver. */
uint32_t naming_resolve(void *naming, uint64_t address);

/* The id of the row for paths that a summary has no room for, or 0 on failure. */
uint32_t naming_overflow_id(struct naming *naming);

/* Ids go from 1 to this. */
uint32_t naming_last_id(const struct naming *naming);

/* Appends the function's other symbols to `aliases`, joined by NUL. A zone has no module, and its
 * name for a symbol. */
struct named_function naming_function(struct naming *naming, uint32_t id, struct buffer *aliases);

/* NULL without memory. */
const struct symbol_table *naming_symbols(struct naming *naming, struct module *module);

void naming_mark_skipped(struct naming *naming, uint64_t address);
bool naming_is_skipped(struct naming *naming, const struct named_function *named);

#endif
