/* What is known about each function of a profile: its names at once, its signature and source on
 * demand. Problems become warnings of the profile. For views and above, one thread at a time. */
#ifndef TOOLS_ANALYSIS_SOURCES_LEXICON_H
#define TOOLS_ANALYSIS_SOURCES_LEXICON_H

#include "tools/analysis/sources/append.h"
#include "tools/analysis/sources/binary.h"

/* All but the first have a name as it was given, and no module or source. */
enum function_kind { KIND_FUNCTION, KIND_ZONE, KIND_MISSING_FRAMES, KIND_MORE_PATHS, KIND_COUNT };

/* Text lives as long as the profile. */
struct lexicon_entry {
    enum function_kind kind;
    const char *symbol;  /* from the trace or a symbol file; empty when neither has one */
    const char *unit;    /* the source file of a static function, or empty */
    const char *name;    /* "module+0xoffset" without a symbol */
    const char *module;  /* its base name, or NULL */
    const char **folded; /* the other names of the same code, sorted */
    size_t folded_count;

    const char *signature;   /* see lexicon_signature */
    const char *file;        /* see lexicon_locate; NULL when unknown */
    const char *source_path; /* see lexicon_source_path */
    uint32_t line;           /* 0 when unknown */
};

struct lexicon {
    struct profile *profile;
    struct symbol_paths paths;
    struct lexicon_entry *entries; /* one for each function of the profile */
    bool *located;                 /* one for each module */

    const char *const *source_maps; /* each OLD=NEW; see lexicon_source_path */
    size_t source_map_count;

    /* Whether to warn of every module without files and lines, not only of a rebuilt one. */
    bool needs_sources;
    /* Memory ran out, so some answers were wrong. It sticks: check once, before trusting them. */
    bool failed;
};

/* False without memory. Either way the lexicon needs lexicon_deinit. */
bool lexicon_init(struct lexicon *lexicon, struct profile *profile, struct symbol_paths paths);
void lexicon_deinit(struct lexicon *lexicon);

/* The symbol as the linker has it. That of the entry may also hold a name. */
const char *lexicon_symbol(struct lexicon *lexicon, uint32_t function);

/* NULL for a function without a symbol. */
const char *lexicon_signature(struct lexicon *lexicon, uint32_t function);

/* The entry with its file and line. The first call for a module reads its debug information. */
const struct lexicon_entry *lexicon_locate(struct lexicon *lexicon, uint32_t function);

/* Where the function's source file is now: after the source maps. NULL when unknown. */
const char *lexicon_source_path(struct lexicon *lexicon, uint32_t function);

/* Opens the file that gave the function's source file and line, for binary_close. */
bool lexicon_open_binary(const struct lexicon *lexicon, uint32_t function, struct binary *binary);

/* The buffer's text, kept by the profile, or "" without memory. It frees the buffer. */
const char *lexicon_keep(struct lexicon *lexicon, struct buffer *text);

#endif
