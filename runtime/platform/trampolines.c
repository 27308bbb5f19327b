#include "runtime/platform/trampolines.h"

struct trampolines *_Atomic trampolines_first;

void trampolines_use(struct trampolines *used)
{
    for (struct trampolines *other = trampolines_first; other; other = other->next)
        if (other->code < used->code + used->code_bytes &&
            used->code < other->code + other->code_bytes)
            other->is_current = false;
    used->is_current = true;
    if (trampolines_at(used->start))
        return;
    used->next = trampolines_first;
    trampolines_first = used;
}

struct trampolines *trampolines_at(uint64_t pc)
{
    struct trampolines *some = trampolines_first;
    while (some && pc - some->start >= some->bytes)
        some = some->next;
    return some;
}

static uint64_t stray_target(const struct trampolines *some, uint64_t pc)
{
    const struct plan_stray *strays = some->strays.data;
    if (pc - some->code < some->code_bytes && some->is_current)
        for (size_t i = 0; i < some->strays.bytes / sizeof *strays; i++)
            if (some->code + strays[i].at == pc)
                return some->code + strays[i].gate;
    return 0;
}

struct trampolines *trampolines_of_stray(uint64_t pc)
{
    struct trampolines *some = trampolines_first;
    while (some && !stray_target(some, pc))
        some = some->next;
    return some;
}

void trampolines_leave(uint64_t *pc, uint64_t *sp)
{
    const struct trampolines *lender = trampolines_of_stray(*pc);
    if (lender)
        *pc = stray_target(lender, *pc);
    const struct trampolines *some = trampolines_at(*pc);
    if (!some)
        return;
    struct origin origin = origins_find(some->origins, *pc - some->start);
    *sp += origin_pushed_bytes(origin, *pc - some->start);
    *pc = some->code + origin.original;
}
