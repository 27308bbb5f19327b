/* Turns a program's directives into compiler commands. */
#include "build.h"

#include "process.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* What `//: link NAME` means. */
static const struct link_style {
    const char *name;
    int before, after; /* how often the runtime is named on each side of the program's object */
    bool plain_program, plugins_link;
    const char *flags;
} link_styles[] = {
    {"", 0, 1, false, true, ""},
    {"first", 1, 0, false, true, ""},
    {"twice", 0, 2, false, true, ""},
    {"static", 1, 0, false, true, "-static"},
    {"static-pie", 1, 0, false, true, "-static-pie"},
    {"plugins-only", 0, 0, true, true, ""},
    {"program-only", 0, 1, false, false, ""},
    {"none", 0, 0, false, false, ""},
};

struct program program_load(const char *name, const char *more)
{
    struct program program = {.source = text(PROGRAMS "/%s", name)};
    directives_extract(&program.directives, file_read(program.source));
    directives_add(&program.directives, more);
    return program;
}

static const struct link_style *find_link_style(const char *name)
{
    size_t i = 0;
    while (i < COUNT_OF(link_styles) && strcmp(link_styles[i].name, name) != 0)
        i++;
    require(i < COUNT_OF(link_styles), "unknown way to link: %s", name);
    return &link_styles[i];
}

static const char *repeat(const char *words, int times)
{
    const char *all = "";
    while (times--)
        all = text("%s %s", all, words);
    return all;
}

/* Many tests compile a program in the same way. The first of a run leaves the object for the rest.
 */
static void compile(const char *command, const char *object)
{
    const char *shared =
        text(SHARED_OBJECTS "/%" PRIx64 ".o", XXH3_64bits(command, strlen(command)));
    command = text("%s -o %s", command, object);
    unlink(object);
    if (link(shared, object) == 0) {
        scratch_log(command);
        return;
    }
    run_ok("%s", command);
    (void)!link(object, shared); /* another test may have been faster */
}

static void build_with(const struct program *program, const struct variant *variant, bool traced)
{
    const struct directives *directives = &program->directives;
    const struct link_style *style = find_link_style(directives_value(directives, "link"));
    const struct target *target = variant->target;
    /* A static program must not be given a run path. */
    const char *runtime = *style->flags ? text("-L%s/lib -ltrace", target->stage) : target->link;
    runtime = traced ? runtime : "";
    bool cxx = strcmp(strrchr(program->source, '.'), ".cc") == 0;
    const char *driver = text("%s %s -g %s %s", cxx ? variant->cxx : variant->cc, variant->flags,
                              target->flags, directives_value(directives, "flags"));
    const char *source =
        text("%s -I%s/include -c %s", cxx ? "-std=c++20" : "-std=c11 -D_GNU_SOURCE", target->stage,
             program->source);
    const char *hooks = traced ? variant->hooks : "-DTRACE_DISABLE";

    long plugins = strtol(directives_value(directives, "plugins"), NULL, 10);
    for (long n = 1; n <= plugins; n++) {
        compile(text("%s %s -fPIC -DPLUGIN=%ld %s", driver, hooks, n, source), "plugin.o");
        run_ok("%s -shared plugin.o %s -o libplugin%ld.%s", driver,
               style->plugins_link ? runtime : "", n, target->plugin_suffix);
    }

    driver = text("%s %s", driver, directives_value(directives, "program-flags"));
    compile(text("%s %s %s", driver, style->plain_program ? "" : hooks, source), "program.o");
    run_ok("%s %s %s program.o %s %s -o %s", driver, style->flags, repeat(runtime, style->before),
           directives_value(directives, "libraries"), repeat(runtime, style->after),
           target->program);
    if (directives_have(directives, "before"))
        run_ok("%s", directives_value(directives, "before"));
}

void build_traced(const struct program *program, const struct variant *variant)
{
    build_with(program, variant, true);
}

void build_untraced(const struct program *program, const struct variant *variant)
{
    build_with(program, variant, false);
}

void build_as(const struct variant *variant, const char *name, const char *more)
{
    struct program program = program_load(name, more);
    build_traced(&program, variant);
}

void build(const char *name, const char *more)
{
    build_as(one_build, name, more);
}
