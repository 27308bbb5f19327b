#include "tools/ctl/process/windows/traceable.h"

#include "core/base/cursor.h"
#include "core/objects/pe.h"
#include "runtime/injection/windows/injection.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/platform/system.h"

#define SAMPLE_IT "; `trace-ctl sample` shows where its time goes"

/* A .NET program has a 32-bit file even if it runs with 64 bits, so its process has to tell. */
static const char *objection_to(struct span image)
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

const char *traceable_objection(const char *path)
{
    int file = regular_file_open(path);
    struct stat info;
    if (file < 0)
        return "cannot be read, so its code cannot be hooked";
    struct span image =
        fstat(file, &info) ? (struct span){0} : system_map(file, (size_t)info.st_size);
    close(file);
    const char *objection = objection_to(image);
    system_unmap(image);
    return objection;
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
