/* The runtime cannot read this processor's code. So a capture refuses the name of a function that
 * it has not seen called, which is safer than to say that it never was. */
#include "runtime/patch/patcher.h"

bool patcher_is_instrumented(struct module *module, uint64_t offset)
{
    (void)module, (void)offset;
    return false;
}
