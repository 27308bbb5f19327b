/* The patcher for processors other than x86. Every hook call stays, and the hooks apply the filters
 * themselves. */
#include "runtime/patch/patcher.h"

#include "runtime/state/messages.h"
#include "runtime/state/policy.h"

static void give_up(struct patcher *patcher)
{
    if (!patcher->has_given_up)
        message_post(TO_TRACE,
                     "hook calls are not patched out on this processor, so the calls that "
                     "are not recorded still cost time");
    patcher->has_given_up = true;
}

void patcher_remove_hooks_near(struct patcher *patcher, uint64_t site)
{
    give_up(patcher);
    policy_set(site | POLICY_SITE_BIT, POLICY_DROPPED);
}

void patcher_remove_hooks_in(struct patcher *patcher, uint64_t function)
{
    (void)patcher, (void)function;
}

void patcher_list_hooks_near(struct patcher *patcher, uint64_t site, struct buffer *patches)
{
    (void)site, (void)patches;
    give_up(patcher);
}

bool patcher_write(struct patcher *patcher, uint64_t address, struct span code)
{
    (void)patcher, (void)address, (void)code;
    return false;
}

void patcher_expect(struct patcher *patcher, uint64_t function)
{
    (void)patcher, (void)function;
}

void patcher_list_sites_near(struct patcher *patcher, uint64_t site, struct buffer *sites)
{
    (void)patcher, (void)site, (void)sites;
}
