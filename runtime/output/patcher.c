#include "runtime/output/patcher.h"

#include "runtime/state/policy.h"

void patcher_remove_hooks_near(uint64_t site)
{
    policy_set(site | POLICY_SITE_BIT, POLICY_DROPPED);
}
