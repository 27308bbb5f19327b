/* AArch64, under qemu-user. That cannot exec a program of its own kind, takes vfork for fork, and
 * adds a line to a crash, so those scenarios are left out. */
#include "test/scenarios/harness/scenario.h"

#include <stdlib.h>
#include <string.h>

SCENARIO_SUITE(aarch64);

/* The programs take turns at the builds. With SLOW=1, each gets them all. */
static void run_in_turn(const char *name, const char *more, int turn)
{
    struct program program = program_load(name, more);
    int count = 0;
    while (aarch64_builds[count].name)
        count++;
    for (int i = 0; i < count; i++)
        if (i == turn % count || getenv("SLOW"))
            scenario_run(&program, &aarch64_builds[i]);
}

#define PORTED(test, name, more)                                                                   \
    Test(aarch64, test)                                                                            \
    {                                                                                              \
        run_in_turn(name, more, __LINE__);                                                         \
    }

#include "test/scenarios/harness/ported.h"

PORTED(thread_exit, "unwinding/thread_exit.c", "")
PORTED(cancellation, "unwinding/cancellation.c", "")
PORTED(origin, "libraries/origin.c", "")
PORTED(plugin_constructors, "libraries/plugin_constructors.c", "")
PORTED(plugin_overwritten, "libraries/plugin_overwritten.c", "")
PORTED(plugin_reload, "libraries/plugin_reload.c", "")
PORTED(preload, "calls/paths.c",
       "link none\nenvironment QEMU_SET_ENV=LD_PRELOAD=" AARCH64_STAGE "/lib/libtrace.so.1")
PORTED(preinit, "linking/preinit.c", "")
PORTED(static_resolvers, "linking/resolvers.c", "link static")
PORTED(minimal_stack, "signals/minimal_stack.c", "program-flags -DSPARE_BYTES=768")
PORTED(deep_binding, "libraries/plugin_apart.c",
       "link program-only\nflags '-DOPEN=dlopen(\"./libplugin1.so\", RTLD_NOW | RTLD_DEEPBIND)'")
PORTED(namespace, "libraries/plugin_apart.c",
       "flags '-DOPEN=dlmopen(LM_ID_NEWLM, \"./libplugin1.so\", RTLD_NOW)'")
PORTED(before_and_after_main, "calls/before_and_after_main.cc", "")
PORTED(exception, "unwinding/exception.cc", "")
PORTED(exception_untraced_catcher, "unwinding/exception_untraced_catcher.cc", "")
PORTED(exception_recursive, "unwinding/exception_recursive.cc", "")
PORTED(exception_silent_catch, "unwinding/exception_silent_catch.cc", "")
PORTED(exception_rethrown, "unwinding/exception_rethrown.cc", "")
PORTED(exception_inlined, "unwinding/exception_inlined.cc", "")
PORTED(heap_stacks, "fibers/heap_stacks.c", "")
PORTED(neighbours, "fibers/neighbours.c", "")
PORTED(carved_stacks, "fibers/carved_stacks.c", "")
PORTED(reused_stack, "fibers/reused_stack.c", "")
PORTED(migration, "fibers/migration.c", "")
PORTED(exception_after_resume, "fibers/exception_after_resume.cc", "")
PORTED(signal_after_switch, "fibers/signal_after_switch.c", "")
PORTED(shared_stack, "fibers/shared_stack.c", "")
PORTED(coroutine, "fibers/coroutine.cc", "")
PORTED(suspended_time, "fibers/suspended_time.c", "")

PORTED(pages_of_16_kib, "processes/fork_threaded.c", "environment QEMU_PAGESIZE=16384")
PORTED(pages_of_64_kib, "processes/fork.c", "environment QEMU_PAGESIZE=65536")
PORTED(pages_of_64_kib_at_a_kill, "crashes/die.c",
       "flags '-DDEATH=raise(SIGKILL)'\nstatus -9\nenvironment QEMU_PAGESIZE=65536")

SCENARIO(aarch64, process_state, "undisturbed/process_state.c", aarch64_build)
SCENARIO(aarch64, last_thread, "undisturbed/errno_and_last_thread.c", aarch64_build)

Test(aarch64, the_counter_is_the_clock)
{
    struct program program = program_load("times/waiting.c", "");
    scenario_run(&program, aarch64_build);
    const json_t *info = json_array_get(member(report("out.trc --info"), "rows"), 0);
    expect(strcmp(member_string(info, "clock"), "os") != 0, "%s", json_text(info));
}

Test(aarch64, filters_work_in_the_hook_and_say_so)
{
    struct program program = program_load(
        "filters/layers.cc",
        "environment TRACE_EXCLUDE='app::middle;plugin_work'\n"
        "path app::outer 10\npath app::outer;plugin_run 60\n"
        "path app::outer;plugin_run;leaf 60\ncalls app::middle 0\ncalls plugin_work 0");
    scenario_run(&program, aarch64_build);
    expect(text_has(report_warnings(report("out.trc")), "not patched out"), "it went unsaid");
}

Test(aarch64, captures)
{
    build_as(aarch64_build, "captures/calls.c", "");
    expect_quiet(run_on(&aarch64_target, "", "refusals counts nesting open_frames jumps"));
}

Test(aarch64, our_objects_keep_branch_protection)
{
    const char *objects = run_ok("find " TEST_BUILD_DIR "/aarch64/runtime/runtime " TEST_BUILD_DIR
                                 "/aarch64/runtime/core " AARCH64_STAGE "/lib -name '*.o'")
                              .out;
    for (char **object = text_split(objects, "\n"); *object; object++)
        expect(text_has(run_ok("readelf -n %s", *object).out, "BTI, PAC"), "%s lacks a mark",
               *object);
}

Test(aarch64, static_pie_with_the_flags_of_pkg_config)
{
    struct program program = program_load("linking/resolvers.c", "");
    run_ok("%s -static-pie %s $(PKG_CONFIG_PATH=" AARCH64_STAGE
           "/lib/pkgconfig pkg-config --cflags --libs trace) -o program",
           aarch64_build->cc, program.source);
    expect_quiet(run_on(&aarch64_target, "", ""));
    verify_directives("out.trc", &program.directives);
}
