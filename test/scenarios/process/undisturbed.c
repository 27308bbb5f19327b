/* The traced program sees, and does, what the untraced one would. */
#include "test/scenarios/harness/scenario.h"

#include <poll.h>
#include <sys/personality.h>
#include <unistd.h>

SCENARIO_SUITE(undisturbed);

SCENARIO(undisturbed, errno_and_last_thread, "undisturbed/errno_and_last_thread.c", usual_builds)
SCENARIO(undisturbed, errno_on_slow_paths, "undisturbed/errno_on_slow_paths.c", every_hook)
SCENARIO(undisturbed, process_state, "undisturbed/process_state.c", both_compilers)
SCENARIO(undisturbed, closes_descriptors, "undisturbed/closes_descriptors.c", usual_builds)
SCENARIO(undisturbed, own_malloc, "undisturbed/own_malloc.c", usual_builds)
SCENARIO(undisturbed, own_memcpy, "undisturbed/own_memcpy.c", both_compilers)
SCENARIO(undisturbed, small_stack, "undisturbed/small_stack.c", every_hook)

Test(undisturbed, small_stack_with_filters)
{
    scenario("undisturbed/small_stack.c", one_build, "environment TRACE_INCLUDE='w*r;plugin_*'");
}

Test(undisturbed, closed_output_is_not_held_open)
{
    build("undisturbed/closes_output.c", "");
    struct process process = process_start("./program");
    struct pollfd out = {.fd = process.out, .events = POLLIN};
    expect(poll(&out, 1, 30000) == 1, "stdout is still open after the program closed it");
    expect_quiet(process_finish(process));
    verify("out.trc", "calls main 1");
}

Test(undisturbed, started_without_descriptors)
{
    build("output/work.c", "");
    expect_quiet(run("exec ./program 1000 threads <&- >&- 2>&-"));
    verify("out.trc", "calls work 1000\nended exit");
}

static void run_sanitized(const char *sanitizer)
{
    /* Older sanitizers cannot cope with the address randomisation of recent kernels. */
    personality(ADDR_NO_RANDOMIZE);
    scenario("undisturbed/sanitized.c", both_compilers, text("flags -fsanitize=%s", sanitizer));
}

Test(undisturbed, address_sanitizer)
{
    run_sanitized("address");
}

Test(undisturbed, thread_sanitizer)
{
    run_sanitized("thread");
}

Test(undisturbed, writer_gives_up_root_too)
{
    skip_unless_root();
    build("undisturbed/drops_root.c", "");
    expect_quiet(run("./program"));
    verify("out.trc", "calls main 1\nended exit");
}
