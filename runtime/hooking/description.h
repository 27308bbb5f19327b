/* Describes a loaded module to core/hooking/plan.h. Each system has a source for its own kind of
 * file. For the writer, while the module cannot be unloaded. */
#ifndef RUNTIME_HOOKING_DESCRIPTION_H
#define RUNTIME_HOOKING_DESCRIPTION_H

#include "core/hooking/pe/pe_frames.h"
#include "runtime/functions/naming.h"

struct description {
    struct plan_input input; /* its context is this description */
    struct module *module;
    struct naming *naming;
    unsigned wants;
    struct span image;
    struct buffer code;
    const uint8_t *frame_index;
    /* A static program has no such index, so its entries are listed. */
    const uint8_t *frames;
    struct symbol_table listed_frames;
    struct patcher *patcher;
    struct os_range stubs; /* through which imports are bound at their first call */
    struct pe pe;          /* on Windows, these two take the place of the two above */
    struct pe_trampoline_table unwind_table;
    /* Says what becomes of the calls of a function that another module defines. */
    enum import_kind (*judge_import)(struct description *, struct span name, uint64_t address);
};

/* Why the module must be left alone even if it is asked for, or NULL. The text is empty for a
 * module that nobody would expect to be hooked, such as the runtime itself. */
const char *description_objection(struct module *module);

/* Whether the runtime is linked into the module, as in a static program. Only the functions that
 * were built with hooks and those that are watched may then be touched. */
bool description_has_runtime(const struct module *module);

/* Whether the module was built with hooks. It is cheap enough to ask of every module. */
bool description_is_instrumented(const struct module *module);

void description_each_export(struct module *module, void (*visit)(struct span name));

/* Fills in all of `input` but `wants`, given the other members up to `wants` and the last one.
 * Returns what is wrong with the module's file, or NULL. */
const char *description_fill(struct description *description);

/* Where the system's own unwinder has to know the trampolines, the first appends a table to them,
 * and the second registers it once they are in place. False without memory. */
void description_add_unwind_table(struct description *description, struct plan *plan);
bool description_register_unwind_table(const struct description *description, uint64_t trampolines);

#endif
