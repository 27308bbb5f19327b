#include "tools/ctl/process/windows/traceable.h"

#include "core/base/cursor.h"
#include "core/objects/pe/pe.h"
#include "runtime/injection/windows/injection.h"

/* A .NET program has a 32-bit file even if it runs with 64 bits, so its process has to tell. */
const char *traceable_objection_to(struct span image)
{
    struct pe pe = pe_of(image, false);
    uint64_t machine = span_fixed(pe.header, 4, 2);
    if (span_starts_with(image, "\177ELF"))
        return "is a Linux program; trace it with trace-ctl for Linux";
    if (!pe.image.bytes || pe_directory(&pe, PE_DOT_NET).bytes)
        return NULL;
    if (machine == IMAGE_FILE_MACHINE_I386)
        return "is a 32-bit program, and only 64-bit ones can be hooked" SAMPLE_IT;
    if (machine != IMAGE_FILE_MACHINE_AMD64)
        return "is not for x64, the only processor whose code can be hooked";
    if (pe_is_of_go(&pe))
        return "is written in Go, whose stacks have no room for hooks; use Go's own pprof";
    return NULL;
}

const char *traceable_process_objection(HANDLE process)
{
    static char text[256];
    const char *obstacle = injection_obstacle(process);
    if (obstacle)
        snprintf(text, sizeof text, "%s, so it cannot be hooked" SAMPLE_IT, obstacle);
    return obstacle ? text : NULL;
}

bool traceable_find_runtime(wchar_t path[PATH_MAX])
{
    static const wchar_t NAME[] = L"\\trace.dll";
    wchar_t *end =
        GetModuleFileNameW(NULL, path, PATH_MAX - sizeof NAME) ? wcsrchr(path, '\\') : NULL;
    if (end)
        memcpy(end, NAME, sizeof NAME);
    return end && GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES;
}
