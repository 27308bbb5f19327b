/* Interposes dlclose. A module that was not linked with -ltrace does not announce itself, so after
 * a dlclose another module could take its addresses unnoticed. Interposing dlopen instead would
 * change the program, since dlopen searches by its caller's run path. */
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
