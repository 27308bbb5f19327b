/* The patcher removes hook calls from the running program's code, so that functions which are not
 * recorded cost nothing. For the writer. Unless a comment says otherwise, the thread that asks must
 * be waiting inside the code to be patched, which keeps the module from being unloaded. */
#ifndef RUNTIME_PATCH_PATCHER_H
#define RUNTIME_PATCH_PATCHER_H

#include "runtime/functions/naming.h"

struct patcher;
struct hook_call_site;

/* Gives the hook calls of one function the quickest hooks that their series allow. Unless those are
 * settled, it gives them the ordinary ones. */
typedef void site_redirector(struct patcher *patcher, const struct hook_call_site *sites,
                             size_t count, bool is_settled);

/* The addresses that hook calls lead to. A bare hook, such as __fentry__, is not told which
 * function calls it. An unannounced one serves modules that have not told the runtime of their
 * loading. */
struct patcher_hooks {
    void (*enter)(void *, void *), (*unannounced_enter)(void *, void *), (*exit)(void *, void *);
    void (*bare_enter)(void), (*unannounced_bare_enter)(void), (*bare_exit)(void);
    void (*const *patched)(void); /* one for each enum hook_kind, or NULL on other processors */
    site_redirector *redirect;    /* NULL on a system that has only the ordinary hooks */
};

/* Set `hooks` and `naming`, and leave the rest zero. */
struct patcher {
    struct patcher_hooks hooks;
    struct naming *naming;
    bool has_given_up;             /* and has told the user why */
    struct patch_cache *cache;     /* what is known of the code; each processor defines its own */
    struct nesting_cache *nesting; /* the same, for inlined_calls.h */
};

/* Removes the hook calls of dropped functions from the whole function around the hook call that
 * returns to `site`. Calls that have to stay are noted in the policy table, so that they do not ask
 * again. Removed calls are not noted, because they come back if their library is loaded anew. */
void patcher_remove_hooks_near(struct patcher *patcher, uint64_t site);

/* The same for the function that starts at an address. No thread need be waiting, but the module
 * must be one that cannot be unloaded. */
void patcher_remove_hooks_in(struct patcher *patcher, uint64_t function);

/* Says that a function has just been dropped. The next request from its module also patches this
 * function, which saves it a request of its own. No thread need be waiting. */
void patcher_expect(struct patcher *patcher, uint64_t function);

/* One byte of code that switches a hook call off or on. Two patches at neighbouring addresses must
 * be written at once. */
struct code_patch {
    uint64_t address;
    uint8_t original, disarmed;
};

/* Appends the code_patch items that remove all hook calls from the function around `site`, as far
 * as they can be removed. */
void patcher_list_hooks_near(struct patcher *patcher, uint64_t site, struct buffer *patches);

/* A hook call, as fusing sees it. */
struct hook_call_site {
    uint64_t site;     /* its return address */
    uint64_t function; /* 0 unless it is a removable call that is always told this one function */
    struct code_patch patch;
    bool is_exit, is_jump;
    bool is_changeable;
    bool begins_function; /* it may be the first hook call in its machine frame */
    /* The call before it in the list leads here without a branch, a call, a move of the stack
     * pointer or anything that may fault, and nothing else leads here. */
    bool is_straight;
};

/* Appends a struct hook_call_site for each hook call in the function around `site`. None is
 * straight if the code cannot be changed. */
void patcher_list_sites_near(struct patcher *patcher, uint64_t site, struct buffer *sites);

/* Overwrites code. False if the system forbids that, in which case the user is told, once. */
bool patcher_write(struct patcher *patcher, uint64_t address, struct span code);

/* Whether the function that starts at this offset was built to report its own calls. The hook calls
 * of functions that are inlined in it do not count. No thread need be waiting. */
bool patcher_is_instrumented(struct patcher *patcher, struct module *module, uint64_t offset);

#endif
