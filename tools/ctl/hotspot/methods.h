/* Reads the names, source files and lines of a JVM's methods. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_METHODS_H
#define TOOLS_CTL_HOTSPOT_METHODS_H

#include "tools/analysis/base/arena.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/ctl/hotspot/tables.h"

struct java_method {
    /* The name is NULL for a method of a hidden class, such as the class behind a lambda. Such a
     * name differs from run to run, and Java's own stack traces leave it out too. */
    const char *name, *file;
    uint64_t bytecode, bytecode_bytes;
    struct span lines;
};

struct java_methods {
    const struct vm *vm;
    struct arena *arena;
    struct keyed_table by_address, texts;
};

bool java_methods_init(struct java_methods *methods, const struct vm *vm);
void java_methods_deinit(struct java_methods *methods);

/* Reads the method at an address. Returns false if there is none. */
bool java_methods_find(struct java_methods *methods, uint64_t address, struct java_method *method);

/* Returns a lasting copy, which is the same for the same bytes, or NULL without memory. */
const char *java_methods_keep(struct java_methods *methods, struct span text);

/* Appends a frame for the method, unless it is hidden. A negative index stands for no line. */
void java_methods_put_frame(const struct java_methods *methods, const struct java_method *method,
                            int64_t bytecode_index, struct buffer *frames);

#endif
