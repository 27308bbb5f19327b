/* Gives each traced function an id, and writes the records that name functions and modules in the
 * trace. It also connects the resolver of core/objects/ to this process's modules. Only the writer
 * thread calls it. */
#ifndef RUNTIME_FUNCTIONS_NAMING_H
#define RUNTIME_FUNCTIONS_NAMING_H

#include "core/format/refusals.h"
#include "core/objects/elf.h"
#include "core/objects/module_file.h"
#include "runtime/state/map.h"
#include "runtime/state/modules.h"

/* The functions of one trace. All zero is ready for use. */
struct naming {
    /* Maps a module's id + 1 to its known_module. Id 0 stands for code outside all modules. */
    struct map modules;
    uint32_t last_id;
    struct buffer places; /* the struct place of each function, indexed by its id - 1 */
    struct buffer aliases;
    /* The records that are not yet in the trace. Whoever writes them empties the buffers. */
    struct buffer module_records, function_records;
};

/* A function or a zone. If no symbol is known, `function` has only its offset. If there is no
 * module either, that offset is the address. */
struct named_function {
    struct module *module;
    struct symbol function;
    uint32_t flags; /* the FUNCTION_ flags of a zone, and 0 for a function */
    bool is_library_call;
};

/* Returns the function that holds an address. A PLT slot stands for the function that it leads
 * to. */
struct named_function naming_look_up(struct naming *naming, uint64_t address);

/* Appends the name that reports show and patterns match. */
void naming_put_name(const struct named_function *named, struct buffer *out);

/* Returns the id of the function at an address, or 0 on failure. The first call for a function also
 * writes its record. The encoder calls this as its function_resolver. */
uint32_t naming_resolve(void *naming, uint64_t address);

/* Returns the id of the row that collects the paths that a summary has no room for, or 0 on
 * failure. */
uint32_t naming_overflow_id(struct naming *naming);

/* Returns the highest id so far. Ids count from 1. */
uint32_t naming_last_id(const struct naming *naming);

/* Returns the function with an id, and appends its other symbols to `aliases`, joined by NUL. A
 * zone has no module, and has its name in place of a symbol. */
struct named_function naming_function(struct naming *naming, uint32_t id, struct buffer *aliases);

/* Returns all functions of a module, which are read on first use, or NULL without memory. */
const struct symbol_table *naming_symbols(struct naming *naming, struct module *module);

/* Writes a function's record again, with these flags added. A skipped function is a tiny one that
 * the runtime stopped recording during the run. */
void naming_mark(struct naming *naming, uint64_t address, uint64_t flags);
bool naming_is_skipped(struct naming *naming, const struct named_function *named);

/* These write the records that say which functions of a module got no hooks at run time, and how
 * many did. */
void naming_mark_refused(struct naming *naming, uint64_t address, enum refusal refusal);
void naming_announce(struct naming *naming, const struct module *module);

/* Writes a function's record again, with the names and types of its values. */
void naming_set_parameters(struct naming *naming, uint64_t address, struct span parameters);

extern const struct file_mapper NAMING_MAPPER;

#endif
