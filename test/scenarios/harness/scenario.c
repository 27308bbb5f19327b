/* Runs a program in each variant, and compares it with its untraced self and its directives. */
#include "scenario.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void expect_status(const struct program *program, struct outcome outcome)
{
    long status = strtol(directives_value(&program->directives, "status"), NULL, 10);
    expect(outcome.status == status, "status %d, not %ld\n%s", outcome.status, status, outcome.err);
}

static void drop_carriage_returns(char *text)
{
    char *kept = text;
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *kept++ = *text;
    *kept = '\0';
}

struct outcome run_on(const struct target *target, const char *environment, const char *arguments)
{
    struct outcome outcome = run("%s %s %s", environment, target->command, arguments);
    if (target->ends_lines_with_crlf) {
        drop_carriage_returns(outcome.out);
        drop_carriage_returns(outcome.err);
    }
    return outcome;
}

static const char *run_untraced(const struct program *program, const struct variant *variant)
{
    scratch_enter(text("untraced-%s", variant->name));
    build_untraced(program, variant);
    struct outcome outcome = run_on(variant->target, "", "");
    expect_status(program, outcome);
    return outcome.out;
}

const char *scenario_run(const struct program *program, const struct variant *variant)
{
    struct directives directives = program->directives;
    scratch_enter(variant->name);
    build_traced(program, variant);
    const char *environment =
        text("%s %s", variant->environment, directives_value(&directives, "environment"));
    if (variant->target == &unchanged_target)
        environment = text("%s " STAGE "/bin/trace-ctl run %s", environment,
                           directives_have(&directives, "plugins") ? "--module 'libplugin*'" : "");
    struct outcome outcome = run_on(variant->target, environment, "");
    expect_status(program, outcome);
    const char *messages = directives_extract(&directives, outcome.err);
    expect(!*messages, "unexpected output on stderr:\n%s", messages);

    if (directives_have(&directives, "delete-binaries"))
        run_ok("rm -f program *.so *.exe *.dll *.pdb");
    verify_directives("*.trc", &directives);
    return outcome.out;
}

static void expect_as_untraced(const struct program *program, const struct variant *variant,
                               const char *untraced)
{
    const char *traced = scenario_run(program, variant);
    expect(strcmp(traced, untraced) == 0, "the output is\n%sbut untraced it is\n%s", traced,
           untraced);
}

void scenario(const char *name, const struct variant *variants, const char *more)
{
    struct program program = program_load(name, more);
    const char *untraced = run_untraced(&program, variants);
    struct variant summary = variants[0];
    summary.name = text("%s-summary", summary.name);
    summary.environment = text("TRACE_MODE=summary %s", summary.environment);
    if (variants != cheaper_builds && variants->target != &wine_target)
        expect_as_untraced(&program, &summary, untraced);
    for (const struct variant *variant = variants; variant->name; variant++)
        expect_as_untraced(&program, variant, untraced);
}

void skip_unless_root(void)
{
    if (geteuid() != 0)
        skip("it needs root");
}

void skip_unless_it_works(const char *command)
{
    struct outcome outcome = run("%s", command);
    if (outcome.status != 0)
        skip(text("`%s` fails here: %s", command, outcome.err));
}

void expect_quiet(struct outcome outcome)
{
    expect(outcome.status == 0 && !*outcome.err, "status %d, and on stderr:\n%s", outcome.status,
           outcome.err);
}

void expect_one_line(struct outcome outcome, const char *naming)
{
    expect(outcome.status == 0, "status %d, not 0", outcome.status);
    expect(text_count_lines(outcome.err) == 1 && text_has(outcome.err, naming),
           "stderr should have one line that names %s, but has:\n%s", naming, outcome.err);
}
