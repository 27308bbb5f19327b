/* The runtime cannot decode this processor's instructions, so no function counts as instrumented. A
 * capture then refuses the name of a function that it has not seen called, which is safer than to
 * report no calls. */
#include "runtime/patch/patcher.h"

bool patcher_is_instrumented(struct patcher *patcher, struct module *module, uint64_t offset)
{
    (void)patcher, (void)module, (void)offset;
    return false;
}
