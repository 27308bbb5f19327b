/* Turns a program's directives into compiler commands. */
#include "build.h"

#include "process.h"

#include <stdlib.h>
#include <string.h>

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

static void build_with(const struct program *program, const struct variant *variant, bool traced)
{
    const struct directives *directives = &program->directives;
    const struct link_style *link = find_link_style(directives_value(directives, "link"));
    const struct target *target = variant->target;
    /* A static program must not be given a run path. */
    const char *runtime = *link->flags ? text("-L%s/lib -ltrace", target->stage) : target->link;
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
        run_ok("%s %s -fPIC -DPLUGIN=%ld %s -o plugin.o", driver, hooks, n, source);
        run_ok("%s -shared plugin.o %s -o libplugin%ld.%s", driver,
               link->plugins_link ? runtime : "", n, target->plugin_suffix);
    }

    driver = text("%s %s", driver, directives_value(directives, "program-flags"));
    run_ok("%s %s %s -o program.o", driver, link->plain_program ? "" : hooks, source);
    run_ok("%s %s %s program.o %s %s -o %s", driver, link->flags, repeat(runtime, link->before),
           directives_value(directives, "libraries"), repeat(runtime, link->after),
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
