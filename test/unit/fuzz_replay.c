/* Gives each fuzz target its seeds, and the inputs that once made it fail. Most of those failures
 * show only under the sanitizers. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "test/fuzz/targets.h"
#include "test/support/cli_harness.h"

enum { LACKS_TOOLS = 77 };

CLI_SUITE(fuzz_replay);

/* In a block of its exact size, so that reading past the end is noticed. */
static void replay_file(fuzz_target *target, const char *path)
{
    FILE *file = fopen(path, "rb");
    cr_assert(file && fseek(file, 0, SEEK_END) == 0, "%s cannot be read", path);
    size_t bytes = (size_t)ftell(file);
    void *input = malloc(bytes);
    cr_assert(pread(fileno(file), input, bytes, 0) == (ssize_t)bytes, "%s cannot be read", path);
    fclose(file);
    target((struct span){input, bytes});
    free(input);
}

static void replay(const char *name)
{
    struct cli_result seeding = cli_shell(cli_text("mkdir inputs && cd inputs && '" TEST_SOURCE_DIR
                                                   "/test/fuzz/seeds.sh' '" TEST_BUILD_DIR "' %s",
                                                   name));
    if (seeding.status == LACKS_TOOLS)
        cr_skip_test("%s", seeding.err);
    cr_assert_eq(seeding.status, 0, "%s", seeding.err);
    glob_t inputs;
    cr_assert_eq(glob("inputs/*", 0, NULL, &inputs), 0, "%s has no seeds", name);
    cr_assert(freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr));
    fuzz_target *target = fuzz_target_named(name);
    target((struct span){"", 0});
    for (size_t i = 0; i < inputs.gl_pathc; i++)
        replay_file(target, inputs.gl_pathv[i]);
    globfree(&inputs);
}

#define REPLAY(target)                                                                             \
    Test(fuzz_replay, target)                                                                      \
    {                                                                                              \
        replay(#target);                                                                           \
    }

REPLAY(trace)
REPLAY(live)
REPLAY(elf)
REPLAY(pe)
REPLAY(map)
REPLAY(names)
REPLAY(baseline)
REPLAY(patterns)
REPLAY(rules)
