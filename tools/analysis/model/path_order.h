/* Puts the paths of an index in depth-first order, with siblings sorted by frame and labels last.
 * Unlike the order in which paths were added, this does not depend on the workers. Any thread may
 * use it. */
#ifndef TOOLS_ANALYSIS_MODEL_PATH_ORDER_H
#define TOOLS_ANALYSIS_MODEL_PATH_ORDER_H

#include "tools/analysis/model/path_index.h"

/* Only calls have a place, and not PATH_EMPTY or sets of labels. The caller frees both arrays. */
struct path_order {
    uint32_t *rows;   /* by place: the path's number in the index */
    uint32_t *places; /* by that number, or PROFILE_NONE */
    uint32_t count;
};

/* Returns false without memory, and there is then nothing to free. */
bool path_order_find(struct path_order *order, const struct path_index *index);

#endif
