/* What is known about each function of a profile: its names at once, its signature and source on
 * demand. Problems become warnings of the profile. For views and above, one thread at a time. */
#ifndef TOOLS_ANALYSIS_SOURCES_SYMBOLIZER_H
#define TOOLS_ANALYSIS_SOURCES_SYMBOLIZER_H

#include "tools/analysis/base/append.h"
#include "tools/analysis/sources/debug_info/binary.h"

/* All but the first have a name as it was given, and no module or source. */
enum function_kind { KIND_FUNCTION, KIND_ZONE, KIND_MISSING_FRAMES, KIND_MORE_PATHS, KIND_COUNT };

/* Text lives as long as the profile. */
struct function_info {
    enum function_kind kind;
    const char *symbol;  /* from the trace or a symbol file; empty when neither has one */
    const char *unit;    /* the source file of a static function, or empty */
    const char *name;    /* "module+0xoffset" without a symbol */
    const char *module;  /* its base name, or NULL */
    const char **folded; /* the other names of the same code, sorted */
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
    bool *located;                 /* one for each module */

    const char *const *source_maps; /* each OLD=NEW; see symbolizer_source_path */
    size_t source_map_count;

    /* Whether to warn of every module without files and lines, not only of a rebuilt one. */
    bool needs_sources;
    /* Memory ran out, so some answers were wrong. It sticks: check once, before trusting them. */
    bool failed;
};

/* False without memory. Either way the symbolizer needs symbolizer_deinit. */
bool symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
                     struct symbol_paths paths);
void symbolizer_deinit(struct symbolizer *symbolizer);

/* The symbol as the linker has it. That of the entry may also hold a name. */
const char *symbolizer_symbol(struct symbolizer *symbolizer, uint32_t function);

/* NULL for a function without a symbol. */
const char *symbolizer_signature(struct symbolizer *symbolizer, uint32_t function);

/* The entry with its file and line. The first call for a module reads its debug information. */
const struct function_info *symbolizer_locate(struct symbolizer *symbolizer, uint32_t function);

/* Where the function's source file is now: after the source maps. NULL when unknown. */
const char *symbolizer_source_path(struct symbolizer *symbolizer, uint32_t function);

/* Opens the file that gave the function's source file and line, for binary_close. */
bool symbolizer_open_binary(const struct symbolizer *symbolizer, uint32_t function,
                            struct binary *binary);

/* The buffer's text, kept by the profile, or "" without memory. It frees the buffer. */
const char *symbolizer_keep(struct symbolizer *symbolizer, struct buffer *text);

#endif
