/* Keeps the list of modules up to date as the program loads and unloads libraries. */
#include "runtime/state/modules.h"
#include "core/base/arithmetic.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/patch/dormant_hooks.h"
#include "runtime/patch/early_patching.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/writer/writer.h"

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
    if (lifecycle.is_injected)
        lifecycle_serve_program();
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

static void hook_on_writer(struct writer *writer, void *only)
{
    /* A detach may have come between. */
    if (!settings_hook_modules())
        return;
    hooked_modules_prepare(&writer->patcher, only);
    hooked_modules_write(only);
}

/* Even under TRACE_MODE=off this needs the writer, since a capture may come to need the hooks. */
bool lifecycle_hook_modules(const void *address)
{
    lifecycle.is_loaded = true;
    uint64_t signals = os_block_signals();
    lifecycle_advance_to(PHASE_CONFIGURED);
    os_restore_signals(signals);
    if (!settings_hook_modules())
        return false;
    bool needs_record = this_thread.needs_record;
    this_thread.needs_record = true;
    lifecycle_note_module(NULL);
    this_thread.needs_record = needs_record;
    struct module *only = modules_find((uintptr_t)address);
    if (!lifecycle_has_writer() || (address && !only))
        return true;
    signals = os_block_signals();
    mailbox_call((struct request){hook_on_writer, only, false});
    for (struct module *module = modules_first(); module; module = module->next)
        if (module->hooked_functions && (!only || module == only))
            landing_watch_module(module);
    messages_print();
    os_restore_signals(signals);
    return true;
}

struct work {
    void (*function)(const void *);
    const void *argument;
};

/* With the hooks off, the work is a single stall. */
static bool work_in_stall(struct recording *recording, uint64_t address)
{
    struct work *work = (struct work *)address;
    uint32_t variant = this_thread.variant;
    this_thread.variant = VARIANT_OFF;
    work->function(work->argument);
    this_thread.variant = variant;
    work->function = NULL;
    recording->owes_stamp = true;
    return true;
}

/* A thread without a record has no calls open, and its time counts as the loader's. */
void lifecycle_work_unseen(void (*function)(const void *), const void *argument)
{
    struct work work = {function, argument};
    if (thread_is_recording() && lifecycle_prepare_thread(0))
        recording_between(work_in_stall, (uintptr_t)&work);
    if (!work.function)
        return;
    struct loading *loading = &this_process.loading;
    bool was_configured = lifecycle_is_configured();
    uint64_t since_ns = was_configured ? os_thread_cpu_ns(0) : 0;
    function(argument);
    if (!lifecycle_is_configured() || thread_is_recording())
        return;
    uint64_t own_ns = less(os_thread_cpu_ns(0), was_configured ? since_ns : loading->thread_ns);
    loading->process_ns += own_ns;
    loading->thread_ns += loading->os_id == os_thread_id() ? own_ns : 0;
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
