/* The runtime cannot read this processor's code, so an abandoned inlined frame stays open until the
 * function that holds it returns, or enters it again. */
#include "runtime/hooks/landing.h"

void landing_watch_module(struct module *module)
{
    (void)module;
}

void landing_doubt(uint32_t depth)
{
    (void)depth;
}

bool landing_settle(struct recording *recording, const struct hook_call *call,
                    const struct placement *place, bool *is_final)
{
    (void)recording, (void)call, (void)place;
    *is_final = true;
    return true;
}
