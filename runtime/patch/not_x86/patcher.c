/* Only x86 code is patched. Elsewhere every hook call stays, and the hook filters. */
#include "runtime/patch/patcher.h"

#include "runtime/state/messages.h"
#include "runtime/state/policy.h"

static bool has_said_so;

void patcher_learn_hooks(struct patcher_hooks learnt)
{
    (void)learnt;
}

void patcher_reset(void)
{
    has_said_so = false;
}

static void say_so(void)
{
    if (!has_said_so)
        message_post(TO_TRACE,
                     "hook calls are not patched out on this processor, so the calls that "
                     "are not recorded still cost time");
    has_said_so = true;
}

void patcher_remove_hooks_near(uint64_t site)
{
    say_so();
    policy_set(site | POLICY_SITE_BIT, POLICY_DROPPED);
}

void patcher_remove_hooks_in(uint64_t function)
{
    (void)function;
}

void patcher_list_hooks_near(uint64_t site, struct buffer *patches)
{
    (void)site, (void)patches;
    say_so();
}

bool patcher_write(uint64_t address, struct span code)
{
    (void)address, (void)code;
    return false;
}

void patcher_expect(uint64_t function)
{
    (void)function;
}
