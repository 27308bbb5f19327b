/* Removes the hook calls of dropped functions from the running program's code. For the writer,
 * while the thread that asks waits inside that code, so that it cannot be unloaded. */
#ifndef RUNTIME_PATCH_PATCHER_H
#define RUNTIME_PATCH_PATCHER_H

#include "runtime/state/modules.h"

/* Where the calls of hooks end up. Bare hooks are those that are told no function. */
struct patcher_hooks {
    void (*enter)(void *, void *), (*unannounced_enter)(void *, void *), (*exit)(void *, void *);
    void (*bare_enter)(void), (*unannounced_bare_enter)(void), (*bare_exit)(void);
};

/* Before the first request. */
void patcher_learn_hooks(struct patcher_hooks learnt);

/* Treats the whole function that holds the hook call which returns to `site`. Calls that have to
 * stay are noted in the policy table, so that they do not ask again. Those that went are not, since
 * they come back if their library is loaded anew. */
void patcher_remove_hooks_near(uint64_t site);

/* The same for the function that starts here, in a module that cannot be unloaded. */
void patcher_remove_hooks_in(uint64_t function);

/* One byte, by which a hook call goes or comes back. Two in a row have to be written at once. */
struct code_patch {
    uint64_t address;
    uint8_t original, disarmed;
};

/* Appends a code_patch for every hook call that can go from the function around `site`. */
void patcher_list_hooks_near(uint64_t site, struct buffer *patches);

/* False if the system forbids it, which is said once. */
bool patcher_write(uint64_t address, struct span code);

/* Says that a function has just been dropped. The next request from its module treats it too, which
 * saves requests of its own. No thread need be waiting. */
void patcher_expect(uint64_t function);

/* Whether the function that starts at this offset was built to report its own calls. Hook calls for
 * what is inlined in it do not count. No thread need be waiting. */
bool patcher_is_instrumented(struct module *module, uint64_t offset);

/* For a new trace. It drops a parent's records unread, since its writer may have been changing
 * them. */
void patcher_reset(void);

#endif
