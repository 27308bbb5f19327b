/* A tap is a function, or an import, whose values are recorded under TRACE_VALUES or whose calls
 * are diverted under TRACE_WATCH. Its trampolines give their hooks its number. Taps last for as
 * long as the code does, so a forked child inherits them. The writer makes them, and hooks read
 * them. */
#ifndef RUNTIME_FUNCTIONS_TAPS_H
#define RUNTIME_FUNCTIONS_TAPS_H

#include "core/signatures/signature.h"
#include "core/signatures/watched.h"
#include "runtime/functions/naming.h"

enum { MOST_TAPS = 1 << 18 };

enum { MOST_QUICK_NUMBERS = 6 };

/* Tells the hooks in assembly how to store an event whose numbers all lie in general registers. */
struct quick_values {
    _Atomic uint32_t room; /* the most slots that it needs, or 0 while they cannot store it */
    uint64_t step;         /* of the state word */
    uint64_t last_slot;
    struct quick_number {
        int64_t place; /* from the hook's return address; 0 after the last */
        uint64_t mask;
    } numbers[MOST_QUICK_NUMBERS + 1];
};

struct tap {
    uint64_t address;
    /* The hooks in C fill in these three at the first call. */
    struct {
        uint64_t start, bytes, first_slot;
    } sites; /* in its own module */
    struct quick_values quick_result, quick_arguments;
    _Atomic bool is_prepared;

    struct module *module;

    const struct watched_function *watched; /* NULL for a tap of values */
    bool is_in_program; /* a static one, so the callers in its module are not the C library alone */
    uint64_t attempt;   /* the address of the function that `watched` names */

    uint32_t texts; /* how many of the arguments are strings */
    uint32_t words; /* of the call site and the arguments, if all of those are numbers */
    /* How far above the return address the arguments lie. It is a page if a pointer leads to any.
     */
    uint32_t reach_bytes;
    struct signature signature;
    struct named_function named;
    struct span wish;
    struct tap *next_alike; /* of the same function, while its signature is looked for */
    bool is_complete, lacks_result;
};

/* By number, from 1. Number 0 is that of the probes. It is NULL until there is a tap. */
extern struct tap **taps_by_number INTERNAL;

/* Where the modules of taps_need_module lie. The writer needs the locks that they take for
 * themselves, so a thread must never wait for the writer on account of one. */
enum { NEEDED_MODULES = 2 };
extern struct os_range taps_needed_ranges[NEEDED_MODULES] INTERNAL;

/* Whether the module is one that gets no other hooks, but has functions to be watched. */
bool taps_need_module(const struct module *module);

/* Makes the taps for the functions of a module that TRACE_WATCH needs. Returns whether it has
 * any. */
bool taps_watch_module(struct naming *naming, struct module *module);

/* Whether TRACE_VALUES names the function at an address. */
bool taps_are_asked_for(struct naming *naming, uint64_t address);

/* Returns the number of the tap for a function or an import of a module, or 0. If `takes_values`,
 * a tap is made for one that TRACE_VALUES names. */
uint32_t taps_choose(struct naming *naming, struct module *module, uint64_t address,
                     bool takes_values);

/* Warns that the function at an address had no room for its tap, or only for its result's. */
void taps_note_miss(uint64_t address, bool is_of_result);

/* Gives the new taps their signatures. No hook may use them before. */
void taps_complete(struct naming *naming);

/* Tells a new trace of the taps that the process has inherited. */
void taps_announce(struct naming *naming);

/* Whether the values of the function that holds an address are recorded. */
bool taps_have_values(struct naming *naming, uint64_t address);

/* Whether what happens in a function is put down to its caller; see watched.h. */
bool taps_is_helper(const struct named_function *named, bool for_locks);

#endif
