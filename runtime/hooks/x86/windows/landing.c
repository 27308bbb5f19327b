/* Here every exception and every longjmp lands by way of RtlUnwindEx, which
 * platform/windows/loader.c watches for all modules alike. */
#include "runtime/hooks/landing.h"

void landing_watch_module(struct module *module)
{
    (void)module;
}
