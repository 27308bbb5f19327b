/* No thread is stopped on other processors, since their stacks cannot be walked. */
#include "tools/ctl/process/linux/detour.h"

bool call_read(struct call *call, pid_t id, struct call_note *note)
{
    *call = (struct call){.id = id, .note = note};
    return false;
}

bool call_confirm(struct call *call)
{
    (void)call;
    return false;
}

bool call_restart(struct call *call, bool is_resumed)
{
    (void)call;
    return is_resumed;
}

uint64_t detour_address(const struct call *call)
{
    return call->sp;
}

bool detour_begin(const struct call *call, struct detour *detour,
                  const uint64_t arguments[DETOUR_ARGUMENTS])
{
    (void)call, (void)detour, (void)arguments;
    return false;
}

bool detour_end(struct call *call)
{
    (void)call;
    return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
size_t system_call_leave_detour(pid_t id, uint64_t *pc, struct span stack)
{
    (void)id, (void)pc, (void)stack;
    return 0;
}

bool system_call_is_starting(pid_t id)
{
    (void)id;
    return false;
}
