/* Inlined frames that an exception or a longjmp abandons in the function where it lands. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(landing);

#define EXCEPTIONS "unwinding/exception_shapes.cc"
#define JUMPS "unwinding/longjmp_shapes.c"

SCENARIO(landing, exceptions, EXCEPTIONS, every_level)
SCENARIO(landing, jumps, JUMPS, every_level)
SCENARIO(landing, other_events_come_first, "unwinding/longjmp_then.c", usual_builds)
SCENARIO(landing, merged_cleanup, "unwinding/exception_merged_cleanup.cc", both_compilers)
SCENARIO(landing, contexts, "unwinding/context_jumps.c", both_compilers)
SCENARIO(landing, in_a_plugin, "unwinding/exception_in_plugin.cc", both_compilers)

/* Also checks that no parent was guessed. */
static void run_with(const char *name, const char *more)
{
    struct program program = program_load(name, more);
    for (const struct variant *variant = both_compilers; variant->name; variant++) {
        scenario_run(&program, variant);
        const char *warnings = report_warnings(report("out.trc"));
        expect(!text_has(warnings, "guessed"), "%s", warnings);
    }
}

#define WITH(test, name, more)                                                                     \
    Test(landing, test)                                                                            \
    {                                                                                              \
        run_with(name, more);                                                                      \
    }

#define WITH_MASK "flags '-DSET(place)=sigsetjmp(place,1)' -DJUMP=siglongjmp"

WITH(exceptions_timing_all, EXCEPTIONS, "environment TRACE_TINY=time")
WITH(exceptions_counting_tiny, EXCEPTIONS, "environment TRACE_TINY=count")
WITH(exceptions_without_patching, EXCEPTIONS, "environment TRACE_PATCH=0")
WITH(exceptions_in_a_static_program, EXCEPTIONS, "link static")
WITH(exceptions_with_a_static_unwinder, EXCEPTIONS, "libraries -static-libstdc++ -static-libgcc")
WITH(exceptions_at_a_fixed_address, EXCEPTIONS, "flags -fno-pie\nlibraries -no-pie -Wl,-z,lazy")
WITH(exceptions_at_a_fixed_address_bound_at_once, EXCEPTIONS,
     "flags -fno-pie\nlibraries -no-pie -Wl,-z,now")
WITH(exceptions_at_a_fixed_address_in_a_static_program, EXCEPTIONS,
     "flags -fno-pie\nlibraries -no-pie\nlink static")
WITH(in_a_plugin_that_is_not_linked, "unwinding/exception_in_plugin.cc", "link program-only")
WITH(in_the_plugin_of_a_plain_host, "unwinding/exception_in_plugin.cc", "link plugins-only")
WITH(jumps_counting_tiny, JUMPS, "environment TRACE_TINY=count")
WITH(jumps_with_the_mask, JUMPS, WITH_MASK)
WITH(jumps_without_the_mask, JUMPS, "flags -DSET=_setjmp -DJUMP=_longjmp")
WITH(jumps_fortified, JUMPS, "flags -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2")
WITH(jumps_in_a_static_program, JUMPS, "link static")
WITH(jumps_with_the_mask_in_a_static_program, JUMPS, WITH_MASK "\nlink static")

Test(landing, an_unseen_jump_gets_a_warning)
{
    build("unwinding/jump_unnoticed.c", "");
    expect_quiet(run("./program"));
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_has(warnings, "guessed parents: 1"), "no word of the guess: %s", warnings);
}
