/* Gives each function of a profile its name, and on demand its signature, source file and line.
 * This is the tools' only way from a function to a line. Names that the trace lacks are looked up
 * in symbol files and linker maps, and problems become warnings of the profile. Views and the
 * layers above them call it, one thread at a time. */
#ifndef TOOLS_ANALYSIS_SOURCES_SYMBOLIZER_H
#define TOOLS_ANALYSIS_SOURCES_SYMBOLIZER_H

#include "tools/analysis/base/append.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/sources/debug_info/binary.h"

/* Rows of any kind but KIND_FUNCTION have a name that is shown as it is, and no module or
 * source. */
enum function_kind {
    KIND_FUNCTION,
    KIND_ZONE,
    KIND_MISSING_FRAMES,
    KIND_MORE_PATHS,
    KIND_OUTSIDE,
    KIND_COUNT
};

/* What is known about one function. All its text lives as long as the profile. */
struct function_info {
    enum function_kind kind;
    const char *symbol; /* from the trace or a symbol file; empty when neither has one */
    const char *unit;   /* the source file of a static function, or empty */
    const char *name;   /* "module+0xoffset" without a symbol */
    const char *module; /* the base name of the module's file, or NULL */
    /* The names of other functions that the linker merged with this one, sorted. */
    const char **folded;
    size_t folded_count;

    const char *signature;   /* see symbolizer_signature */
    const char *file;        /* see symbolizer_locate; NULL when unknown */
    const char *source_path; /* see symbolizer_source_path */
    uint32_t line;           /* 0 when unknown */
};

struct symbolizer {
    struct profile *profile;
    struct symbol_paths paths;
    struct function_info *entries; /* one for each function of the profile */
    bool *located;                 /* for each module, whether its lines have been looked up */
    struct keyed_table sites;      /* the answers of symbolizer_site */

    const char *const *source_maps; /* each OLD=NEW; see symbolizer_source_path */
    size_t source_map_count;

    /* If set, every module without files and lines gets a warning. Otherwise only a rebuilt one
     * does. */
    bool needs_sources;
    /* Memory ran out, so some answers were wrong. It stays set, so check it once before trusting
     * them. */
    bool failed;
};

/* Names all functions. Returns false without memory. Call symbolizer_deinit in either case. */
bool symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
                     struct symbol_paths paths);
void symbolizer_deinit(struct symbolizer *symbolizer);

/* Returns the symbol as the linker has it. The entry's `symbol` may have a Fortran name
 * appended. */
const char *symbolizer_symbol(struct symbolizer *symbolizer, uint32_t function);

/* Returns the name with its parameters, or NULL for a function without a symbol. */
const char *symbolizer_signature(struct symbolizer *symbolizer, uint32_t function);

/* Returns the function's entry with its file and line filled in. The first call for a module reads
 * that module's debug information. */
const struct function_info *symbolizer_locate(struct symbolizer *symbolizer, uint32_t function);

/* Returns where the function's source file is now, after --source-map, or NULL if that is
 * unknown. */
const char *symbolizer_source_path(struct symbolizer *symbolizer, uint32_t function);

/* Returns the place of the call that returns to an offset, as FILE:LINE or else as MODULE+0xOFFSET.
 * It is NULL if `module` is PROFILE_NONE. */
const char *symbolizer_site(struct symbolizer *symbolizer, uint32_t module, uint64_t offset);

/* Opens the debug information that gave the function's file and line. Close it with
 * binary_close. */
bool symbolizer_open_binary(const struct symbolizer *symbolizer, uint32_t function,
                            struct binary *binary);

/* Moves a buffer's text into the profile and frees the buffer. Returns "" without memory. */
const char *symbolizer_keep(struct symbolizer *symbolizer, struct buffer *text);

#endif
