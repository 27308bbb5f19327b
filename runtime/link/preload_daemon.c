/* daemon ends its caller with the C library's own _exit, which hooks/linux/exit_calls.c never sees.
 */
#include <dlfcn.h>
#include <unistd.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/interpose/linux/interposed.h"

INTERPOSED int daemon(int nochdir, int noclose)
{
    void *next = dlsym(RTLD_NEXT, "daemon");
    lifecycle_note_leaving(true);
    int result = ((int (*)(int, int))next)(nochdir, noclose);
    lifecycle_note_leaving(false);
    return result;
}
