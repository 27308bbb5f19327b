#include "runtime/patch/dormant_hooks.h"

#include <string.h>

#include "runtime/patch/code_patches.h"
#include "runtime/state/heap.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/messages.h"
#include "runtime/state/policy.h"

/* The functions that have been patched. A forked child inherits the patched code, so the list
 * belongs to the process and not to the writer. It grows by a single store before the code changes,
 * so a child finds it whole. */
static struct patched_function {
    struct patched_function *_Atomic next;
    const struct module *module;
    size_t count;
    struct code_patch patches[];
} * _Atomic first;

static void apply(struct patcher *patcher, const struct patched_function *function, bool removes)
{
    code_patches_apply(patcher, function->patches, function->count, removes);
}

static void remove_in_function(struct patcher *patcher, const struct module *module, uint64_t site)
{
    struct buffer patches = {0};
    patcher_list_hooks_near(patcher, site, &patches);
    struct patched_function *function =
        patches.bytes ? heap_allocate(sizeof *function + patches.bytes) : NULL;
    if (function) {
        *function =
            (struct patched_function){first, module, patches.bytes / sizeof(struct code_patch)};
        memcpy(function->patches, patches.data, patches.bytes);
        first = function;
        apply(patcher, function, true);
    }
    buffer_deinit(&patches);
}

void dormant_hooks_remove_near(struct patcher *patcher, uint64_t site)
{
    if (!tracing.is_patched_out)
        return;
    struct module *module = modules_find(site - 1);
    if (module && module->announces_unloading) {
        remove_in_function(patcher, module, site);
    } else if (module && !module->was_found_unpatchable) {
        module->was_found_unpatchable = true;
        message_post(TO_TRACE,
                     "%.*s keeps its hook calls while dormant, since it was loaded late and is not "
                     "linked with this version of -ltrace",
                     (int)module->path.bytes, (const char *)module->path.data);
    }
    policy_set(site | POLICY_DORMANT_SITE_BIT, POLICY_DROPPED);
}

void dormant_hooks_restore(struct patcher *patcher)
{
    for (const struct patched_function *function = first; function; function = function->next)
        apply(patcher, function, false);
    policy_forget_keys(POLICY_UNFUSED_SITE_BIT);
}

void dormant_hooks_remove_again(struct patcher *patcher)
{
    for (const struct patched_function *function = first; function; function = function->next)
        apply(patcher, function, true);
}

void dormant_hooks_forget_module(struct module *module)
{
    module->announces_unloading = false;
    module->was_found_unpatchable = true;
    for (struct patched_function *_Atomic *link = &first; *link;) {
        struct patched_function *function = *link;
        if (function->module != module) {
            link = &function->next;
            continue;
        }
        *link = function->next;
        heap_free(function, sizeof *function + function->count * sizeof *function->patches);
    }
    policy_forget_keys(POLICY_DORMANT_SITE_BIT);
}
