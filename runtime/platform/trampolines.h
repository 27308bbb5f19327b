/* The list of the trampolines that modules have been given. Reading it is safe anywhere, and only
 * the writer adds to it. */
#ifndef RUNTIME_PLATFORM_TRAMPOLINES_H
#define RUNTIME_PLATFORM_TRAMPOLINES_H

#include "core/hooking/plan.h"
#include "runtime/platform/cpu.h"

/* Those of one module. They stay mapped, since a thread may be inside. */
struct trampolines {
    struct trampolines *next;
    uint64_t start, bytes;
    uint64_t code, code_bytes; /* from which the module's offsets count */
    struct span origins, strays;
    const uint8_t *watched;
    _Atomic bool is_current;   /* no other module has been hooked at these addresses since */
    void *_Atomic description; /* for the program's unwinders */
};

extern struct trampolines *_Atomic trampolines_first INTERNAL;

/* Adds them unless they are listed, and makes them current. */
void trampolines_use(struct trampolines *used);

/* Those that hold an address, or NULL. */
struct trampolines *trampolines_at(uint64_t pc);

/* Those that have a stray jump at an address, or NULL. */
struct trampolines *trampolines_of_stray(uint64_t pc);

/* If a thread stands in a trampoline, this gives the place in the module that it stands for. */
void trampolines_leave(uint64_t *pc, uint64_t *sp);

/* Whether a hook is called when control arrives at an address, or it is a hooked function's own. */
ALWAYS_INLINE bool trampolines_watch(uint64_t address)
{
    for (const struct trampolines *some = trampolines_first; some; some = some->next)
        if (address - some->code < some->code_bytes && some->is_current)
            return plan_watches(some->watched, address - some->code);
    return false;
}

#endif
