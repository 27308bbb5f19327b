#include "runtime/hooks/x86/linux/shapes.h"

#include "runtime/patch/x86/linux/redirects.h"
#include "runtime/record/layout.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/policy.h"

/* The addresses of hooks. Those of series are indexed by the frames that they close and open. */
extern const struct shaped_hooks {
    uint64_t ordinary_enter, ordinary_exit, lone_exit, lone_jump_to_exit;
    uint64_t beginning[MOST_OPENED + 1];
    uint64_t exits[MOST_CLOSED + 1];
    uint64_t inlined[MOST_CLOSED + 1][MOST_OPENED + 1];
} shaped_hooks INTERNAL;

/* 0 if no hook has the shape. */
static uint64_t hook_of_series(const struct fused_effect *effect)
{
    size_t closed = 0, opened = 0;
    while (effect->words[closed])
        closed++;
    while (effect->words[closed + 1 + 2 * opened])
        opened++;
    if (closed > MOST_CLOSED || opened > MOST_OPENED)
        return 0;
    if (effect->begins_function)
        return shaped_hooks.beginning[opened];
    return effect->slot ? shaped_hooks.inlined[closed][opened] : shaped_hooks.exits[closed];
}

/* The word with the hook for a site, or NULL if the ordinary one is to serve it. A jump to the exit
 * hook ends the function whose entry is the first site. */
static const uint64_t *choose(const struct hook_call_site *site, const struct hook_call_site *first)
{
    if (site->is_jump)
        return site->is_exit && first->begins_function && fused_sites_find(first->site)
                   ? &shaped_hooks.lone_jump_to_exit
                   : NULL;
    struct fused_site *fused = fused_sites_find(site->site);
    if (!fused)
        return site->is_exit && site->function && policy_of(site->function) == POLICY_UNTIMED
                   ? &shaped_hooks.lone_exit
                   : NULL;
    if (!fused_site_is_last(fused) || fused->function != site->function)
        return NULL;
    fused->shaped_hook = hook_of_series(fused_effect_of(fused));
    return fused->shaped_hook ? &fused->shaped_hook : NULL;
}

void shapes_redirect(struct patcher *patcher, const struct hook_call_site *sites, size_t count,
                     bool is_settled)
{
    struct redirects redirects = {0};
    for (size_t i = 0; i < count; i++)
        redirects_plan(&redirects, patcher, &sites[i],
                       sites[i].is_exit ? &shaped_hooks.ordinary_exit
                                        : &shaped_hooks.ordinary_enter,
                       is_settled ? choose(&sites[i], sites) : NULL);
    redirects_finish(&redirects, patcher);
}
