/* Chooses the name that tables show for each function. A display name is as short as it can be
 * while it differs from that of every other function in the profile. Views and the layers above
 * them call it, one thread at a time. A lack of memory shows in symbolizer->failed. */
#ifndef TOOLS_ANALYSIS_SOURCES_DISPLAY_NAMES_H
#define TOOLS_ANALYSIS_SOURCES_DISPLAY_NAMES_H

#include "tools/analysis/sources/symbolizer.h"

/* To initialize it, set `symbolizer` and `full_names` and leave the rest zero. The names are worked
 * out on first use. */
struct display_names {
    struct symbolizer *symbolizer;
    bool full_names; /* whole signatures instead of short names */

    struct display_item *items; /* sorted by plain name */
    uint32_t *positions;        /* the index in `items` of each function */
};

/* The text lives as long as the profile. */
const char *display_name(struct display_names *names, uint32_t function);

void display_names_deinit(struct display_names *names);

/* Returns the end of a path: the file's name and the folder that holds it. */
const char *file_with_folder(const char *path);

#endif
