/* The hooks, which instrumented code calls on each entry and exit, from any thread or signal
 * handler. A "bare" hook is one of -mfentry or of MSVC, which gets no arguments and has to keep
 * every register.
 *
 * The anchor in link/ ends up inside users' binaries and calls the trace_ names here, so those must
 * keep their meaning in every release. */
#ifndef RUNTIME_HOOKS_HOOKS_H
#define RUNTIME_HOOKS_HOOKS_H

#include <stdint.h>

#include "runtime/patch/patcher.h"

#define EXPORTED __attribute__((visibility("default")))

/* The addresses by which the patcher recognises a call of a hook. */
struct patcher_hooks hooks_for_patcher(void);

/* Only on Windows. Forgets what was learnt about hook calls, since their code may have been
 * unloaded. */
void hooks_forget_sites(void);

/* The only two hooks on processors other than x86. The last three arguments are as in a
 * hook_call. */
EXPORTED void trace_hook_enter_at(void *function, void *call_site, uint64_t site, uint64_t sp,
                                  uint64_t fp);
EXPORTED void trace_hook_exit_at(void *function, void *call_site, uint64_t site, uint64_t sp,
                                 uint64_t fp);

/* The hooks of -finstrument-functions on x86, in x86/fast_hooks.S. */
EXPORTED void trace_hook_enter(void *function, void *call_site);
EXPORTED void trace_hook_exit(void *function, void *call_site);

/* The bare hooks on x86, in each system's bare_hooks.S. Programs call them as __fentry__ and
 * __return__, or as _penter and _pexit. */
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

/* Counts the calls that came before recording could start. The static library's anchor adds to it
 * too. */
extern _Atomic uint64_t trace_early_calls;

/* The assembly goes on to the first two when an event fails its quick tests, and to the other two
 * for a variant or a policy that it does not handle. */
void hook_enter_again(void *function, void *call_site);
void hook_exit_again(void *function, void *call_site);
void hook_enter_otherwise(void *function, void *call_site);
void hook_exit_otherwise(void *function, void *call_site);

/* For a call that is in the table of fused sites, when the assembly cannot do its series. */
void hook_enter_fused(void *function, void *call_site);
void hook_exit_fused(void *function, void *call_site);

/* For a hook that the kernel has interrupted before its commit. */
void hook_enter_restarted(void *function, void *call_site);
void hook_exit_restarted(void *function, void *call_site);

/* For an entry during a pause, whose new frame a signal handler has overwritten. */
void hook_fill_top_again(void *function, void *call_site);

/* For an event during a pause that has stored the offset `top`, although a signal handler has
 * attached the thread meanwhile. */
void hook_enter_overtaken(void *function, void *call_site, uint32_t top);
void hook_exit_overtaken(void *function, void *call_site, uint32_t top);

/* What bare_hooks.S calls. `sp` points at the hook's own return address. */
void hook_bare_enter(const uint64_t *sp, uint64_t fp);
void hook_bare_exit(const uint64_t *sp, uint64_t fp);

/* The hooks that trampolines call, by enum hook_kind, in x86/patched_hooks.S. */
extern void (*const hooks_for_trampolines[])(void) INTERNAL;

/* The entry hooks for modules that have not announced themselves. */
void hook_unannounced_enter(void *function, void *call_site);
void hook_unannounced_bare_enter(const uint64_t *sp, uint64_t fp);
void hook_unannounced_bare_stub(void); /* in bare_hooks.S */

#endif
