/* Running code is changed only by trace-ctl, which stops the threads from outside. */
#include "runtime/hooking/hooked_modules.h"

void hooked_modules_write(struct module *only)
{
    hooked_modules_write_idle(only);
}
