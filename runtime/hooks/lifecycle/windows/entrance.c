#include "runtime/hooks/lifecycle/windows/entrance.h"

#include <string.h>

#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/platform/lasting.h"

LASTING struct entrance entrance;

/* patched_hooks.S reads it too. */
extern THREAD_LOCAL uint32_t entrance_own_start;
THREAD_LOCAL uint32_t entrance_own_start;

void entrance_renew_thread(void)
{
    uint32_t start = entrance.start;
    if (OF_THIS_THREAD(entrance_own_start) == start)
        return;
    OF_THIS_THREAD(entrance_own_start) = start;
    memset(&this_thread, 0, sizeof this_thread);
}

bool entrance_enter(void)
{
    entrance.inside++;
    bool is_open = lifecycle.phase != PHASE_WITHDRAWN;
    entrance_renew_thread();
    return is_open;
}

void entrance_leave(void)
{
    entrance.inside--;
}
