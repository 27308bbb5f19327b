/* Finds the functions that a name in a capture's query stands for, and refuses a name whose calls
 * the capture could not have seen. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_NAMES_H
#define RUNTIME_CAPTURE_CAPTURE_NAMES_H

#include "core/replay/path_tree.h"
#include "runtime/capture/capture_catalog.h"
#include "runtime/patch/patcher.h"

/* `name` is a pattern, or a path of patterns joined by slashes. Sets `matches[node]`, which must be
 * all zero, for each node whose path ends in that way. `tree` is NULL for a capture without calls.
 * Returns false, and appends the reason, if the name is refused. */
bool capture_names_match(struct catalogs *catalogs, struct patcher *patcher, const char *name,
                         const struct path_tree *tree, uint8_t *matches, struct buffer *reason);

/* Appends the name of the function with this id. Control characters are escaped. */
void capture_names_append(struct catalogs *catalogs, uint32_t id, struct buffer *out);

#endif
