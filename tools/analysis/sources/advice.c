#include "tools/analysis/sources/advice.h"

#include "core/base/path.h"

#define AS_OFFSETS ", so its functions show as offsets; "
#define CHANGED                                                                                    \
    "was rebuilt or removed, so functions that the trace does not name show as offsets; "
#define OTHER_PDB "a PDB of another build, which is not used"
#define PARTIAL_PDB "a partial PDB, from /DEBUG:FASTLINK"
#define FILL_PDB "link with /DEBUG:FULL, or complete the PDB with mspdbcmf"
#define GIVE_PDB "give the traced build's PDB with --symbols"

static bool is_of_windows(const struct profile_module *module)
{
    return path_is_of_windows(span_of_text(module->path));
}

/* Stripping is not the only cause. A crash may have kept the runtime from writing a name, and the
 * module may have changed since. */
const char *advice_on_offsets(const struct profile_module *module, enum binary_status status)
{
    switch (status) {
    case BINARY_NO_BUILD_ID:
        return "is stripped" AS_OFFSETS "link it with -Wl,--build-id, so that --symbols can name "
               "them, or give its linker map";
    case BINARY_REBUILT:
    case BINARY_MISSING:
        return is_of_windows(module)
                   ? CHANGED "give the traced build's PDB, linker map or unstripped file with "
                             "--symbols"
                   : CHANGED "give an unstripped copy of the traced build, or its debug file, "
                             "with --symbols";
    case BINARY_PDB_MISSING:
        return "has lost its PDB" AS_OFFSETS GIVE_PDB;
    case BINARY_PDB_REBUILT:
        return "has " OTHER_PDB AS_OFFSETS GIVE_PDB;
    case BINARY_PDB_PARTIAL:
        return "has " PARTIAL_PDB ", so its static functions show as offsets; " FILL_PDB;
    default:
        return is_of_windows(module)
                   ? "lacks symbols" AS_OFFSETS "compile with /Zi and link with /DEBUG, or with "
                     "MinGW leave it unstripped, or give its linker map with --symbols"
                   : "is stripped" AS_OFFSETS "give an unstripped copy of the same build, or its "
                     "debug file, with --symbols";
    }
}

const char *advice_on_binary(const struct profile_module *module, enum binary_status status)
{
    switch (status) {
    case BINARY_NO_BUILD_ID:
        return "it has no build id; link it with -Wl,--build-id";
    case BINARY_MISSING:
        return is_of_windows(module) ? "it cannot be read; give its PDB, or a copy, with --symbols"
                                     : "it cannot be read; give a copy with --symbols";
    case BINARY_REBUILT:
        return "its build id differs from the trace's, so it was rebuilt; give the traced build "
               "with --symbols";
    case BINARY_PDB_MISSING:
        return "its PDB was not found; " GIVE_PDB;
    case BINARY_PDB_REBUILT:
        return "it has " OTHER_PDB "; " GIVE_PDB;
    case BINARY_PDB_PARTIAL:
        return "it has " PARTIAL_PDB "; " FILL_PDB;
    default:
        return is_of_windows(module) ? "it has no debug information; compile with /Zi and link "
                                       "with /DEBUG, or with MinGW compile with -g"
                                     : "it has no debug information; compile with -g, or give its "
                                       "debug file with --symbols";
    }
}

const char *advice_on_reading(const struct profile_module *module, enum source_status status)
{
    if (status == SOURCE_NONE)
        return is_of_windows(module)
                   ? "none were found for its functions; compile with /Zi, or with MinGW -g"
                   : "none were found for its functions; compile with -g";
    if (status == SOURCE_NO_DWARF_READER)
        return "reading them from its DWARF takes llvm-symbolizer or addr2line, and neither is on "
               "the PATH";
    if (status == SOURCE_NO_TEMPORARY_FILE)
        return "reading them takes a temporary file, and none can be written; set TMPDIR to "
               "another folder";
    return "its debug information cannot be read";
}
