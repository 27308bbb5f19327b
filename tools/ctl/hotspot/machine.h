/* Follows what x86-64 instructions do to the registers and the stack of a stopped thread, as far as
 * that is needed to find a frame. Every other result becomes unknown. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_MACHINE_H
#define TOOLS_CTL_HOTSPOT_MACHINE_H

#include "core/code/x86_effect.h"
#include "tools/ctl/hotspot/hotspot.h"

enum { MACHINE_MOST_STORES = 1024 };

struct machine_value {
    uint64_t number;
    bool is_known;
};

/* The stack as it was, and what the instructions have stored there since. */
struct machine_memory {
    struct hotspot_stack stack;
    uint64_t stack_start;
    struct machine_store {
        uint64_t address;
        struct machine_value value;
    } stores[MACHINE_MOST_STORES];
};

/* A copy of a machine may be taken up again later, which undoes all stores made since. */
struct machine {
    struct hotspot_registers registers;
    struct machine_memory *memory;
    size_t store_count;
};

static inline struct machine_value machine_plus(struct machine_value value, int64_t step)
{
    return (struct machine_value){value.number + (uint64_t)step, value.is_known};
}

struct machine_value machine_get(const struct machine *machine, unsigned reg);
void machine_set(struct machine *machine, unsigned reg, struct machine_value value);
struct machine_value machine_load(const struct machine *machine, struct machine_value address);

/* Carries out an instruction, except that it leaves `pc` alone. A call is taken to return. Returns
 * false if there were too many stores. */
bool machine_run(struct machine *machine, const struct x86_instruction *instruction,
                 const struct x86_effect *effect);

#endif
