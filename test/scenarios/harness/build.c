/* Turns a program's directives into compiler commands. */
#include "build.h"

#include "process.h"

#include <stdlib.h>
#include <string.h>

/* What `//: link NAME` means. */
static const struct link_style {
    const char *name;
    const char *before, *after; /* around the program's object */
    bool plain_program, plugins_link;
    const char *untraced;
} link_styles[] = {
    {"", "", LINK_TRACE, false, true, ""},
    {"first", LINK_TRACE, "", false, true, ""},
    {"twice", "", LINK_TRACE " " LINK_TRACE, false, true, ""},
    {"static", "-static " LINK_TRACE, "", false, true, "-static"},
    {"static-pie", "-static-pie -L" STAGE "/lib -ltrace", "", false, true, "-static-pie"},
    {"plugins-only", "", "", true, true, ""},
    {"program-only", "", LINK_TRACE, false, false, ""},
    {"none", "", "", false, false, ""},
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

static void build_with(const struct program *program, const struct variant *variant, bool traced)
{
    const struct directives *directives = &program->directives;
    const struct link_style *link = find_link_style(directives_value(directives, "link"));
    bool cxx = strcmp(strrchr(program->source, '.'), ".cc") == 0;
    const char *driver = text("%s %s -g -pthread %s", cxx ? variant->cxx : variant->cc,
                              variant->flags, directives_value(directives, "flags"));
    const char *source = text("%s -I" STAGE "/include -c %s",
                              cxx ? "-std=c++20" : "-std=c11 -D_GNU_SOURCE", program->source);
    const char *hooks = traced ? variant->hooks : "-DTRACE_DISABLE";

    long plugins = strtol(directives_value(directives, "plugins"), NULL, 10);
    for (long n = 1; n <= plugins; n++) {
        run_ok("%s %s -fPIC -DPLUGIN=%ld %s -o plugin.o", driver, hooks, n, source);
        run_ok("%s -shared plugin.o %s -o libplugin%ld.so", driver,
               traced && link->plugins_link ? LINK_TRACE : "", n);
    }

    driver = text("%s %s", driver, directives_value(directives, "program-flags"));
    run_ok("%s %s %s -o program.o", driver, link->plain_program ? "" : hooks, source);
    run_ok("%s %s program.o %s %s -o program", driver, traced ? link->before : link->untraced,
           directives_value(directives, "libraries"), traced ? link->after : "");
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

void build(const char *name, const char *more)
{
    struct program program = program_load(name, more);
    build_traced(&program, one_build);
}
