/* Reads the source code of functions, and tells whether a file is still the one that was compiled.
 * Views and the layers above them call it, one thread at a time. A lack of memory shows in
 * symbolizer->failed. */
#ifndef TOOLS_ANALYSIS_SOURCES_SOURCE_TEXT_H
#define TOOLS_ANALYSIS_SOURCES_SOURCE_TEXT_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/sources/symbolizer.h"

enum text_state {
    TEXT_UNREADABLE,
    TEXT_VERIFIED, /* the file has the checksum that the debug information gives */
    TEXT_CHANGED,  /* it has another checksum, or ends before the function's line */
    TEXT_OLDER,    /* there is no checksum, and it was last written before the build */
    TEXT_NEWER,    /* there is no checksum, and it was last written after the build */
};

struct source_texts {
    struct symbolizer *symbolizer;
    struct keyed_table files;
    struct keyed_table modules;
    uint32_t *last_lines; /* by function, for the modules in `modules` */
    struct buffer lines;
};

struct source_excerpt {
    enum text_state state;
    /* One C string after another, valid until the next call. Tabs are replaced by spaces. */
    const char *lines;
    size_t line_count;
    bool is_cut;  /* the function has more lines than these */
    bool has_end; /* otherwise it is unknown where it ends, and this is only its first line */
};

void source_texts_init(struct source_texts *texts, struct symbolizer *symbolizer);
void source_texts_deinit(struct source_texts *texts);

/* Returns the lines from a function's definition to the last that the debug information gives any
 * of its code. */
struct source_excerpt source_text_of(struct source_texts *texts, uint32_t function,
                                     size_t max_lines);

#endif
