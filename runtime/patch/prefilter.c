#include "runtime/patch/prefilter.h"

#include "runtime/functions/naming.h"
#include "runtime/patch/patcher.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"

/* Patched pages become private, also those that would never have run. */
enum { LARGEST_PROGRAM_BYTES = 32 << 20 };

static struct module *_Atomic program;
static size_t next_function;

void prefilter_offer(struct module *module)
{
    if (!module_is_program(module) || !settings_filter_functions() || settings.patch == PATCH_OFF ||
        settings_are_dormant() || module->end - module->start > LARGEST_PROGRAM_BYTES)
        return;
    program = module;
    mailbox_wake();
}

bool prefilter_step(void)
{
    struct module *module = program;
    const struct symbol_table *symbols = module ? naming_symbols(module) : NULL;
    if (!symbols || next_function == symbols->count)
        return false;
    patcher_remove_hooks_in(module->bias + symbol_table_item(symbols, next_function++).offset);
    return true;
}
