/* The names of functions in tables: short, and different for any two functions of a profile. For
 * views and above, one thread at a time. A lack of memory shows in lexicon->failed. */
#ifndef TOOLS_ANALYSIS_SOURCES_LABELS_H
#define TOOLS_ANALYSIS_SOURCES_LABELS_H

#include "tools/analysis/sources/lexicon.h"

/* Set `lexicon` and `full_names`, and leave the rest zero. The work is done on first use. */
struct labels {
    struct lexicon *lexicon;
    bool full_names; /* whole signatures instead of short names */

    struct label_item *items; /* sorted by plain name */
    uint32_t *positions;      /* of each function in items */
};

/* It lives as long as the profile. */
const char *labels_get(struct labels *labels, uint32_t function);

void labels_deinit(struct labels *labels);

/* The end of a path, from its last folder on. */
const char *file_with_folder(const char *path);

#endif
