/* Where the runtime starts and ends on Linux. */
#include "runtime/hooks/lifecycle.h"
#include "runtime/platform/host.h"
#include "runtime/platform/spare_stack.h"

__attribute__((constructor(101))) static void on_load(void)
{
    lifecycle_begin();
}

static void finish(void *unused)
{
    (void)unused;
    lifecycle_finish();
}

/* A handler on a small alternate stack may have called exit. */
static void on_exit_of_process(void)
{
    spare_stack_call(finish, NULL);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    host_after_destructors(on_exit_of_process);
}
