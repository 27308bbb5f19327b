/* A module that was not linked with -ltrace does not announce itself, so after a dlclose another
 * may be at its addresses unnoticed. Unlike dlopen, dlclose does not depend on who calls it. */
#include <dlfcn.h>

#include "runtime/hooks/hooks.h"
#include "runtime/state/modules.h"

EXPORTED int dlclose(void *handle)
{
    static void *_Atomic next;
    if (!next)
        next = dlsym(RTLD_NEXT, "dlclose");
    void *function = next;
    int result = ((int (*)(void *))function)(handle);
    modules_forget_pages();
    return result;
}
