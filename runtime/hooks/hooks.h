/* The functions that instrumented code reaches. Any thread, and signal handlers.
 *
 * The anchor in link/ ends up inside users' binaries and calls the trace_ names here, so these keep
 * their meaning in every release. */
#ifndef RUNTIME_HOOKS_HOOKS_H
#define RUNTIME_HOOKS_HOOKS_H

#include <stdint.h>

#include "runtime/patch/patcher.h"

#define EXPORTED __attribute__((visibility("default")))

struct patcher_hooks hooks_for_patcher(void);

/* On Windows, for when code was unloaded. */
void hooks_forget_sites(void);

/* On processors other than x86, for all hooks. The last three are as in a hook_call. */
EXPORTED void trace_hook_enter_at(void *function, void *call_site, uint64_t site, uint64_t sp,
                                  uint64_t fp);
EXPORTED void trace_hook_exit_at(void *function, void *call_site, uint64_t site, uint64_t sp,
                                 uint64_t fp);

/* In x86/fast_hooks.S. */
EXPORTED void trace_hook_enter(void *function, void *call_site);
EXPORTED void trace_hook_exit(void *function, void *call_site);

/* In each system's bare_hooks.S, on x86: __fentry__ and __return__, or _penter and _pexit, which
 * keep every register. */
EXPORTED void trace_hook_bare_enter(void);
EXPORTED void trace_hook_bare_exit(void);

/* Anchors pass the first two as numbers, so those must stay as they are. */
enum module_change {
    MODULE_UNLOADING = 0,
    MODULE_LOADED = 1,
    MODULE_LOADED_WITHOUT_ANCHOR = 2, /* nothing will announce that it is unloaded */
};

/* The anchor calls this from the first constructor and the last destructor of its module, with an
 * address in that module. */
EXPORTED void trace_module_changed(const void *address, enum module_change change);

/* Calls that came before recording could start. The anchor of the static library adds to it too. */
extern _Atomic uint64_t trace_early_calls;

/* Where the x86 hooks go when a plain timed event fails its tests, and for all other events. */
void hook_enter_again(void *function, void *call_site);
void hook_exit_again(void *function, void *call_site);
void hook_enter_otherwise(void *function, void *call_site);
void hook_exit_otherwise(void *function, void *call_site);

/* For a paused entry whose frame a signal handler has overwritten. */
void hook_fill_top_again(void *function, void *call_site);

/* For a paused event that has stored this top although a handler has attached the thread. */
void hook_enter_overtaken(void *function, void *call_site, uint32_t top);
void hook_exit_overtaken(void *function, void *call_site, uint32_t top);

/* What bare_hooks.S calls. `sp` points at the hook's own return address. */
void hook_bare_enter(const uint64_t *sp, uint64_t fp);
void hook_bare_exit(const uint64_t *sp, uint64_t fp);

/* The entry hooks for modules that have not announced themselves. */
void hook_unannounced_enter(void *function, void *call_site);
void hook_unannounced_bare_enter(const uint64_t *sp, uint64_t fp);
void hook_unannounced_bare_stub(void); /* in bare_hooks.S */

#endif
