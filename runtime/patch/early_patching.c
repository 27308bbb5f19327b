#include "runtime/patch/early_patching.h"

#include "runtime/functions/naming.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"

/* A larger program is not patched early. Each patched page becomes a private copy, even if its code
 * never runs. */
enum { LARGEST_PROGRAM_BYTES = 32 << 20 };

/* A forked child inherits the patched code, and goes on where its parent was. */
static struct module *_Atomic program;
static size_t next_function;

void early_patching_offer(struct module *module)
{
    if (!module_is_program(module) || !settings_filter_functions() || settings.patch == PATCH_OFF ||
        settings_are_dormant() || module->end - module->start > LARGEST_PROGRAM_BYTES)
        return;
    program = module;
    mailbox_wake();
}

bool early_patching_step(struct patcher *patcher)
{
    struct module *module = program;
    const struct symbol_table *symbols = module ? naming_symbols(patcher->naming, module) : NULL;
    if (!symbols || next_function == symbols->count)
        return false;
    patcher_remove_hooks_in(patcher,
                            module->bias + symbol_table_item(symbols, next_function++).offset);
    return true;
}
