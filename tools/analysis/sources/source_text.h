/* Reads the source of functions, and tells whether it is still what was compiled. For views and
 * above, one thread at a time. A lack of memory shows in symbolizer->failed. */
#ifndef TOOLS_ANALYSIS_SOURCES_SOURCE_TEXT_H
#define TOOLS_ANALYSIS_SOURCES_SOURCE_TEXT_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/sources/symbolizer.h"

enum text_state {
    TEXT_UNREADABLE,
    TEXT_VERIFIED, /* it has the checksum that the debug information gives */
    TEXT_CHANGED,  /* it has another, or ends before the function's line */
    TEXT_OLDER,    /* there is no checksum, and it was last written before the build */
    TEXT_NEWER,    /* or after it */
};

struct source_texts {
    struct symbolizer *symbolizer;
    struct keyed_table files;
    struct keyed_table modules;
    struct buffer lines;
};

struct source_excerpt {
    enum text_state state;
    /* Terminated lines, one after the other, until the next call. Tabs have become spaces. */
    const char *lines;
    size_t line_count;
    bool is_cut; /* the function goes on */
};

void source_texts_init(struct source_texts *texts, struct symbolizer *symbolizer);
void source_texts_deinit(struct source_texts *texts);

/* From the line that defines the function to its closing brace, going by the indentation. */
struct source_excerpt source_text_of(struct source_texts *texts, uint32_t function,
                                     size_t max_lines);

#endif
