/* The names of functions in tables: short, and different for any two functions of a profile. For
 * views and above, one thread at a time. A lack of memory shows in symbolizer->failed. */
#ifndef TOOLS_ANALYSIS_SOURCES_DISPLAY_NAMES_H
#define TOOLS_ANALYSIS_SOURCES_DISPLAY_NAMES_H

#include "tools/analysis/sources/symbolizer.h"

/* Set `symbolizer` and `full_names`, and leave the rest zero. The work is done on first use. */
struct display_names {
    struct symbolizer *symbolizer;
    bool full_names; /* whole signatures instead of short names */

    struct display_item *items; /* sorted by plain name */
    uint32_t *positions;        /* of each function in items */
};

/* It lives as long as the profile. */
const char *display_name(struct display_names *names, uint32_t function);

void display_names_deinit(struct display_names *names);

/* The end of a path, from its last folder on. */
const char *file_with_folder(const char *path);

#endif
