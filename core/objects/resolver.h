/* Answers "which function does this address stand for?" for a whole process. The runtime's writer
 * and patcher, the recovery of a live file and trace-ctl's sampler all ask here, so they agree on
 * every name. The resolver keeps no state, and is as thread-safe as its callbacks. */
#ifndef CORE_OBJECTS_RESOLVER_H
#define CORE_OBJECTS_RESOLVER_H

#include "core/objects/symbol_table.h"

/* A function by which the runtime is known, since no other module exports it. */
#define RUNTIME_EXPORT "trace_module_changed"

/* A program or library that is loaded in the process. */
struct resolver_module {
    void *handle; /* the caller's own object for the module */
    uint64_t id;  /* a module that was loaded earlier has a lower id */
    uint64_t start, end;
    uint64_t bias; /* an address minus the bias is an offset in the module */
};

/* The caller knows which modules are loaded and how to reach their files. The resolver asks for a
 * file only when it needs one, so the callbacks should open files on first use and keep them. */
struct resolver {
    /* Replaces `module` by the next loaded module, or by the first if its handle is NULL. Returns
     * false after the last. The order does not matter. */
    bool (*next_module)(void *context, struct resolver_module *module);
    /* The module's file, or the copy that elf_copy_names made. Empty if the file is gone. */
    struct span (*image_of)(void *context, void *handle);
    /* The table that module_file_read_symbols made of that file, or NULL without memory. */
    const struct symbol_table *(*symbols_of)(void *context, void *handle);
    void *context;
    /* The address that an import holds, or 0 if that is unknown. It may be NULL. */
    uint64_t (*bound_to)(uint64_t import);
};

struct resolved_function {
    void *module; /* its handle, or NULL if the address is in no module */
    /* If no function is known to hold the address, only the offset is set. Outside all modules that
     * offset is the address itself. */
    struct symbol function;
    bool is_known, is_library_call;
    uint64_t bytes_from_start; /* of the function to the address; 0 if a stub led to the function */
};

/* Finds the function that holds an address. Compilers sometimes give the hooks the address of a
 * stub instead: a PLT slot of an import or an IFUNC, or a thunk of an incremental link. A stub
 * stands for the function that it leads to, which may be in another module.
 *
 * The address of an import stands for the library calls that go through it. Their module is the
 * exporter, and their offset that of its entry for the name, since a function may have many names.
 *
 * Unless `aliases` is NULL, the function's other symbols are appended to it, joined by NUL. */
struct resolved_function resolver_find(const struct resolver *resolver, uint64_t address,
                                       struct buffer *aliases);

/* The same for an offset in a module, such as one that resolver_find gave earlier. The module may
 * have been unloaded since. PLT slots are not followed. */
struct resolved_function resolver_find_in(const struct resolver *resolver, void *module,
                                          uint64_t offset, struct buffer *aliases);

#endif
