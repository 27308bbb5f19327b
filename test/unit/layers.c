/* The check of layers, test/layers.awk, on small trees that the tests make up. */
#include "test/support/cli_harness.h"

CLI_SUITE(layers);

#define CHECK "awk -f " TEST_SOURCE_DIR "/test/layers.awk"

/* Checks two objects: one in the folder `user` calls a function that one in `definer` defines. */
static struct cli_result check_call(const char *user, const char *definer, const char *name)
{
    cli_must(cli_text("rm -rf obj && mkdir -p obj/%s obj/%s", user, definer));
    cli_must(cli_text("echo '.data; .quad %s' | as -o obj/%s/user.o", name, user));
    cli_must(cli_text("echo '.globl %s; %s: nop' | as -o obj/%s/definer.o", name, name, definer));
    return cli_shell("nm -APg $(find obj -name '*.o') | " CHECK " -v objects=obj");
}

Test(layers, an_object_may_use_only_symbols_of_lower_layers)
{
    static const char *const LOW_AND_HIGH[][2] = {
        {"core/base", "core/format"},
        {"runtime/platform/linux", "runtime/state"},
        {"tools/analysis/output/base", "tools/analysis/output/html"},
        {"tools/options", "tools/analyze"},
    };
    for (size_t i = 0; i < sizeof LOW_AND_HIGH / sizeof *LOW_AND_HIGH; i++) {
        const char *low = LOW_AND_HIGH[i][0], *high = LOW_AND_HIGH[i][1];
        cr_expect_eq(check_call(high, low, "f").status, 0, "%s uses %s", high, low);
        struct cli_result upward = check_call(low, high, "f");
        cr_expect_eq(upward.status, 1, "%s uses %s", low, high);
        cli_expect_part(upward.err, cli_text("may not use f of %s/definer.o", high));
    }
}

Test(layers, trace_ctl_may_not_use_trace_analyze)
{
    cr_expect_eq(check_call("tools/ctl", "tools/analyze", "f").status, 1);
}

Test(layers, only_core_gets_its_allocator_from_above)
{
    cr_expect_eq(check_call("core/base", "tools/analysis/base", "memory_resize").status, 0);
    cr_expect_eq(check_call("tools/platform", "tools/analysis/base", "memory_resize").status, 1);
}

Test(layers, an_empty_list_of_symbols_fails)
{
    cr_expect_eq(cli_shell(": | " CHECK " -v objects=obj").status, 1);
}

Test(layers, a_source_may_include_only_lower_layers)
{
    cli_must("mkdir -p core/base core/format && "
             "echo '#include \"core/base/a.h\"' > core/format/down.c && "
             "echo '#include \"core/format/b.h\"' > core/base/up.c");
    cr_expect_eq(cli_shell(CHECK " core/format/down.c").status, 0);
    struct cli_result upward = cli_shell(CHECK " core/base/up.c");
    cr_expect_eq(upward.status, 1);
    cli_expect_part(upward.err, "core/base/up.c:1: core/base/ may not include core/format/b.h");
}
