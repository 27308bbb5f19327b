#include "tools/ctl/process/linux/traceable.h"

#include <elf.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/objects/elf.h"

static struct span interpreter_of(struct span image)
{
    Elf64_Ehdr file = {0};
    Elf64_Phdr segment;
    span_copy_out(&file, image, 0, sizeof file);
    for (size_t i = 0;
         i < file.e_phnum &&
         span_copy_out(&segment, image, file.e_phoff + i * sizeof segment, sizeof segment);
         i++)
        if (segment.p_type == PT_INTERP)
            return span_text_at(image, segment.p_offset);
    return (struct span){0};
}

const char *traceable_objection_to(struct span image)
{
    struct elf_section section;
    if (span_starts_with(image, "MZ"))
        return "is a Windows program; trace it with trace-ctl.exe";
    if (!span_starts_with(image, ELFMAG))
        return NULL;
    uint64_t machine = span_fixed(image, offsetof(Elf64_Ehdr, e_machine), 2);
    if (machine == EM_386 || (machine == EM_X86_64 && span_fixed(image, EI_CLASS, 1) != ELFCLASS64))
        return "is a 32-bit program, and only 64-bit ones can be hooked" SAMPLE_IT;
    if (machine != EM_X86_64)
        return "is not for x86-64, the only processor whose code can be hooked; rebuild it with "
               "-finstrument-functions -ltrace";
    if (elf_find_section(image, ".note.go.buildid", &section) ||
        elf_find_section(image, ".gopclntab", &section))
        return "is written in Go, whose stacks have no room for hooks; use Go's own pprof";
    struct span interpreter = interpreter_of(image);
    if (!interpreter.bytes)
        return "is linked statically, so the runtime cannot be loaded into it" SAMPLE_IT;
    if (memmem(interpreter.data, interpreter.bytes, "ld-musl", strlen("ld-musl")))
        return "uses musl, and only programs that use glibc can be hooked" SAMPLE_IT;
    return NULL;
}

/* The folder for libraries is chosen when they are installed, and has one or two levels. */
bool traceable_find_runtime(char folder[PATH_MAX])
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return false;
    char pattern[2 * PATH_MAX + 64], *end = pattern;
    for (const char *at = dirname(own); *at; *end++ = *at++)
        if (strchr("*?[\\", *at))
            *end++ = '\\';
    static const char *const FOLDERS[] = {"lib", "lib/x86_64-*", "lib*", "lib*/*"};
    bool is_found = false;
    for (size_t i = 0; !is_found && i < COUNT_OF(FOLDERS); i++) {
        snprintf(end, (size_t)(pattern + sizeof pattern - end), "/../%s/libtrace-first.so",
                 FOLDERS[i]);
        glob_t found;
        is_found =
            glob(pattern, 0, NULL, &found) == 0 && realpath(dirname(found.gl_pathv[0]), folder);
        globfree(&found);
    }
    return is_found;
}
