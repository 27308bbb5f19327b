/* Finds the functions that a name in a capture's query stands for, and refuses a name whose calls
 * the capture could not have seen. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_NAMES_H
#define RUNTIME_CAPTURE_CAPTURE_NAMES_H

#include "core/base/buffer.h"
#include "core/replay/path_tree.h"

/* Sets `matches[node]`, all zero before, for the nodes whose path ends as `name` says. `tree` is
 * NULL for a capture without calls. False, with the reason appended, if the name is refused. */
bool capture_names_match(const char *name, const struct path_tree *tree, uint8_t *matches,
                         struct buffer *reason);

/* Appends the name of a function that has an id, with no control character. */
void capture_names_append(uint32_t id, struct buffer *out);

#endif
