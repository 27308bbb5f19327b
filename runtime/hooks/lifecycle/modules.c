/* Keeps the list of modules up to date as the program loads and unloads libraries. */
#include "runtime/state/modules.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/patch/dormant_hooks.h"
#include "runtime/patch/early_patching.h"
#include "runtime/state/mailbox.h"

static struct module *find_program(void)
{
    struct module *module = modules_first();
    while (module && !module_is_program(module))
        module = module->next;
    return module;
}

void lifecycle_scan_modules(uint64_t code)
{
    modules_scan(code);
    lifecycle.has_modules = true;
    landing_watch_module(code ? modules_find(code) : find_program());
}

static bool scan_modules(struct recording *recording, uint64_t code)
{
    lifecycle_scan_modules(code);
    recording->owes_stamp = true;
    return true;
}

void lifecycle_learn_module(uint64_t code)
{
    if (!lifecycle_prepare_thread(code) || modules_learn_page(code, false))
        return;
    recording_between(scan_modules, code);
    modules_learn_page(code, true);
}

/* Recording starts here and not at the first hook, so that a program which was linked with -ltrace
 * but not instrumented leaves a trace that says so. */
void lifecycle_note_module(const void *address)
{
    lifecycle.is_loaded = true;
    if (thread_is_recording() && lifecycle_prepare_thread(0)) {
        recording_between(scan_modules, (uintptr_t)address);
        return;
    }
    lifecycle_notice_fork();
    uint64_t signals = os_block_signals();
    lifecycle_advance_to(PHASE_RECORDING);
    if (lifecycle.phase == PHASE_RECORDING)
        lifecycle_scan_modules((uintptr_t)address);
    os_restore_signals(signals);
}

/* Runs on the writer. */
static void forget_module(struct writer *writer, void *module)
{
    (void)writer;
    dormant_hooks_forget_module(module);
}

void trace_module_changed(const void *address, enum module_change change)
{
    bool is_loaded_now = change != MODULE_UNLOADING;
    if (is_loaded_now)
        lifecycle_note_module(address);
    if (change == MODULE_LOADED_WITHOUT_ANCHOR)
        return;
    lifecycle_notice_fork();
    struct module *module = modules_find((uintptr_t)address);
    if (module && is_loaded_now)
        early_patching_offer(module);
    if (!module || !settings_are_dormant())
        return;
    if (is_loaded_now) {
        module->announces_unloading = true;
    } else if (lifecycle.phase == PHASE_RECORDING && !is_child_of_vfork()) {
        mailbox_run(forget_module, module);
    }
}

void lifecycle_close_module(const void *address)
{
    struct module *module = modules_find((uintptr_t)address);
    if (!module || lifecycle.phase != PHASE_RECORDING)
        return;
    uint64_t signals = os_block_signals();
    modules_close(module);
    os_restore_signals(signals);
}
