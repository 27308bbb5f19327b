#include "runtime/hooks/lifecycle/linux/constructors.h"

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/platform/host.h"
#include "runtime/platform/spare_stack.h"
#include "runtime/state/settings.h"

bool constructors_are_of_second_copy;

__attribute__((constructor(101))) static void on_load(void)
{
    if (!constructors_are_of_second_copy && !lifecycle_is_injected())
        lifecycle_begin();
}

/* A library that --module names may have been loaded unnoticed, which the user has to learn.
 * Looking takes the loader's lock, which another thread may hold for good, or may have held at a
 * fork. */
static void finish(void *unused)
{
    (void)unused;
    if (settings.modules.count && lifecycle_has_writer() && host_is_single_threaded())
        lifecycle_note_module(NULL);
    lifecycle_finish();
}

/* A signal handler on a small alternate stack may have called exit, so this moves to a spare
 * stack. */
static void on_exit_of_process(void)
{
    if (!lifecycle_is_withdrawn())
        spare_stack_call(finish, NULL);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    if (!constructors_are_of_second_copy)
        host_after_destructors(on_exit_of_process);
}
