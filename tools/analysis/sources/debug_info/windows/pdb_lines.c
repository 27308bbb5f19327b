/* Asks DbgHelp for the lines of the queried addresses, and for nothing else. */
#include <windows.h>

#include <dbghelp.h>

#include "core/base/path.h"
#include "tools/analysis/sources/debug_info/native_lines.h"

/* A PDB does not say where its module goes or how large it is, and any will do. */
#define BASE 0x100000000ULL
enum { MOST_MODULE_BYTES = 0x7fff0000 };

static bool has_traced_pdb(HANDLE session, const struct source_lookup *lookup)
{
    IMAGEHLP_MODULEW64 module = {.SizeOfStruct = sizeof module};
    if (!SymGetModuleInfoW64(session, BASE, &module) || module.SymType != SymPdb)
        return false;
    /* The age that DbgHelp tells may have been raised since the link. binary_find has checked it.
     */
    return span_equal(
        (struct span){&module.PdbSig70, sizeof(GUID)},
        span_slice(lookup->profile->modules[lookup->origin->module].build_id, 0, sizeof(GUID)));
}

static bool load(HANDLE session, const struct source_lookup *lookup, const char *file, DWORD bytes)
{
    wchar_t wide[PATH_MAX];
    if (!MultiByteToWideChar(CP_UTF8, 0, file, -1, wide, PATH_MAX))
        return false;
    for (wchar_t *at = wide; (at = wcschr(at, L'/'));)
        *at = L'\\';
    if (!SymLoadModuleExW(session, NULL, wide, NULL, BASE, bytes, NULL, 0))
        return false;
    if (has_traced_pdb(session, lookup))
        return true;
    SymUnloadModule64(session, BASE);
    return false;
}

/* Wine's DbgHelp reaches a PDB only through its module. */
static bool load_through_module(HANDLE session, const struct source_lookup *lookup)
{
    struct binary module;
    if (binary_find(&module, lookup->origin, NEED_CODE) != BINARY_FOUND)
        return false;
    binary_close(&module);
    return load(session, lookup, module.path, 0);
}

static enum source_status answer_all(HANDLE session, const struct source_lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
        DWORD displacement;
        char file[4 * PATH_MAX];
        if (SymGetLineFromAddrW64(session, BASE + lookup->queries[i].offset, &displacement,
                                  &line) &&
            WideCharToMultiByte(CP_UTF8, 0, line.FileName, -1, file, sizeof file, NULL, NULL) &&
            !source_lines_answer(lookup, i, span_of_text(file), line.LineNumber))
            return SOURCE_NO_MEMORY;
    }
    return SOURCE_OK;
}

enum source_status pdb_lines_find(const struct source_lookup *lookup)
{
    /* With a folder of ours, and without the path in the module, it asks no symbol server. */
    struct span path = span_of_text(lookup->binary->path);
    wchar_t folder[PATH_MAX] = L".";
    MultiByteToWideChar(CP_UTF8, 0, path.data, (int)(path.bytes - path_last_part(path).bytes),
                        folder, PATH_MAX - 1);
    SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS | SYMOPT_IGNORE_CVREC |
                  SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    /* Any unique value serves, as long as no process is read. */
    HANDLE session = (HANDLE)lookup;
    if (!SymInitializeW(session, folder, FALSE))
        return SOURCE_UNREADABLE;
    bool is_loaded = load_through_module(session, lookup) ||
                     load(session, lookup, lookup->binary->path, MOST_MODULE_BYTES);
    enum source_status status = is_loaded ? answer_all(session, lookup) : SOURCE_UNREADABLE;
    SymCleanup(session);
    return status;
}
