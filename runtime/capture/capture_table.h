/* Lays out a capture's tree as text. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_TABLE_H
#define RUNTIME_CAPTURE_CAPTURE_TABLE_H

#include "core/replay/net_time.h"

/* Callees follow their caller, in the order of their first calls. Failure shows in out->failed. */
void capture_table_append(const struct path_tree *tree, const struct path_time *times,
                          struct buffer *out);

#endif
